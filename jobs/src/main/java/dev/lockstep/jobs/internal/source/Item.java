package dev.lockstep.jobs.internal.source;

import dev.lockstep.committer.internal.timeline.Operation;
import dev.lockstep.committer.internal.timeline.SourcePosition;
import dev.lockstep.sink.internal.Failures;
import dev.lockstep.sink.internal.wire.ImmutableSerializer;
import dev.lockstep.sink.internal.wire.WireType;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.TableDefinition;
import dev.lockstep.table.internal.run.Omission;
import dev.lockstep.table.internal.schema.TableLayout;
import java.util.List;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeutils.TypeSerializerSnapshot;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;
import org.apache.flink.table.data.RowData;
import org.jspecify.annotations.Nullable;

/** What the source tells the {@link ItemRouter} that is chained to it. */
sealed interface Item {
  TypeInformation<Item> TYPE = new WireType<>(Item.class, new Unsent());

  /** A lake table at one layout. Its identity tells the router when that changes. */
  final class Target {
    final TableLayout layout;
    final TableDefinition definition;

    Target(TableLayout layout) {
      this.layout = layout;
      this.definition = layout.schema().toDefinition(layout.name());
    }
  }

  record Row(Target target, RowData row, @Nullable Omission omission) implements Item {}

  /** Operations after the table's rows so far, and before those that follow in this layout. */
  record Control(Target next, List<Operation> operations) implements Item {}

  record Reached(SourcePosition position) implements Item {}

  record Paused(boolean on) implements Item {}

  /** Items never leave their task. */
  final class Unsent extends ImmutableSerializer<Item> {
    private static final long serialVersionUID = 1L;

    @Override
    public void serialize(Item item, DataOutputView target) {
      throw unchained();
    }

    @Override
    public Item deserialize(DataInputView source) {
      throw unchained();
    }

    @Override
    public TypeSerializerSnapshot<Item> snapshotConfiguration() {
      throw unchained();
    }

    private static RuntimeException unchained() {
      return Failures.permanent(
          new LockstepException(
              "A pipeline needs Flink's operator chaining. Remove"
                  + " pipeline.operator-chaining.enabled."));
    }
  }
}
