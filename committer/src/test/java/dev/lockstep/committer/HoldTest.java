package dev.lockstep.committer;

import static dev.lockstep.table.testing.PlainRows.delete;
import static dev.lockstep.table.testing.PlainRows.insert;
import static dev.lockstep.table.testing.PlainRows.values;
import static dev.lockstep.table.testing.RandomValues.type;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.committer.internal.concurrency.TableLocks;
import dev.lockstep.committer.internal.publish.Ingest;
import dev.lockstep.committer.internal.publish.Publisher;
import dev.lockstep.committer.internal.publish.Restores;
import dev.lockstep.committer.internal.publish.TableStatements;
import dev.lockstep.committer.internal.read.StateSnapshot;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.committer.internal.timeline.Action;
import dev.lockstep.committer.testing.LakeTest;
import dev.lockstep.committer.testing.Lakes;
import dev.lockstep.committer.testing.TestWriter;
import dev.lockstep.table.TableDefinition;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class HoldTest extends LakeTest {
  @Test
  void aLoadStaysHiddenUntilOneCommitRevealsAllItsTables() throws IOException {
    TestWriter writer = writer("w");
    writer.hold(ORDERS, true).hold(LINES, true).write(ORDERS, insert(1L, "a")).commit();
    writer.write(LINES, insert(1L, "b")).commit();
    try (Warehouse warehouse = Warehouse.open(lake.toString())) {
      assertThat(warehouse.latest().tables()).isEmpty();
      assertThatThrownBy(() -> warehouse.latest().table("db.orders"))
          .hasMessageContaining("once its first load is complete");

      writer.release(ORDERS).release(LINES).commit();
      assertThat(warehouse.latest().tables()).containsExactly(LINES.name(), ORDERS.name());
    }
    assertThat(rows(ORDERS)).containsExactly(values(1L, "a"));
    assertThat(Lakes.completed(lake, Action.LOAD)).hasSize(2);
    assertThat(Lakes.completed(lake, Action.INGEST)).hasSize(1);
  }

  @Test
  void aReplacementMayHaveAnySchemaAndOldCommitsKeepTheirs() throws IOException {
    TableDefinition keyless =
        TableDefinition.builder("db.orders").column("value", type("INT")).build();
    TestWriter writer = writer("w");
    writer.write(ORDERS, insert(1L, "old")).commit();
    writer.hold(keyless, true).write(keyless, insert(7)).commit();
    assertThat(rows(ORDERS)).containsExactly(values(1L, "old"));

    writer.release(keyless).commit();
    assertThat(rows(ORDERS)).containsExactly(values(7));
    try (Warehouse warehouse = Warehouse.open(lake.toString())) {
      assertThat(Lakes.rows(warehouse.at(2), "db.orders")).containsExactly(values(1L, "old"));
    }
  }

  @Test
  void aJoinAppliesAtItsReleaseOnTopOfWhatOthersWroteMeanwhile() throws IOException {
    TestWriter holder = writer("holder");
    holder.hold(ORDERS, false).write(ORDERS, insert(1L, "held"), delete(2L, null)).commit();
    writer("other").write(ORDERS, insert(1L, "x"), insert(2L, "x"), insert(3L, "x")).commit();
    assertThat(rows(ORDERS)).hasSize(3);

    holder.release(ORDERS).commit();
    assertThat(rows(ORDERS)).containsExactlyInAnyOrder(values(1L, "held"), values(3L, "x"));
  }

  @Test
  void aTruncateUnderAHoldShowsOnlyAtTheReleaseAndRepeatsDoNothing() throws IOException {
    TestWriter writer = writer("w");
    writer.write(ORDERS, insert(1L, "old")).release(ORDERS).commit();
    writer
        .hold(ORDERS, false)
        .write(ORDERS, insert(2L, "gone"))
        .truncate(ORDERS)
        .write(ORDERS, insert(3L, "kept"))
        .hold(ORDERS, false)
        .commit();
    assertThat(rows(ORDERS)).containsExactly(values(1L, "old"));

    writer.release(ORDERS).release(ORDERS).commit();
    assertThat(rows(ORDERS)).containsExactly(values(3L, "kept"));
  }

  @Test
  void aRenameAndADropUnderAHoldShowOnlyAtTheRelease() throws IOException {
    TableDefinition wide = Lakes.keyValueBuilder("db.orders").column("note", type("INT")).build();
    TableDefinition renamed =
        TableDefinition.builder("db.orders")
            .column("id", type("BIGINT"))
            .column("text", type("STRING"))
            .primaryKey("id")
            .build();
    TestWriter writer = writer("w");
    writer.write(wide, insert(1L, "a", 7)).commit();

    writer.hold(wide, false).alter(wide, renamed, Map.of("value", "text")).commit();
    assertThat(rows(ORDERS)).containsExactly(values(1L, "a", 7));

    writer.release(renamed).commit();
    assertThat(rows(ORDERS)).containsExactly(values(1L, "a"));
    try (Warehouse warehouse = Warehouse.open(lake.toString())) {
      assertThat(warehouse.latest().table("db.orders").definition().rowType())
          .isEqualTo(renamed.rowType());
    }
  }

  @Test
  void aColumnThatIsAddedUnderAHoldKeepsItsPlace() throws IOException {
    TableDefinition wide =
        TableDefinition.builder("db.orders")
            .column("id", type("BIGINT"))
            .column("note", type("INT"))
            .column("value", type("STRING"))
            .primaryKey("id")
            .build();
    TestWriter writer = writer("w");
    writer.write(ORDERS, insert(1L, "a")).commit();
    writer.hold(ORDERS, false).alter(ORDERS, wide, Map.of()).commit();
    writer.release(wide).commit();
    assertThat(rows(ORDERS)).containsExactly(values(1L, null, "a"));
  }

  @Test
  void aLoadThatStartsOverForgetsWhatItHadGathered() throws IOException {
    TestWriter writer = writer("w");
    writer.hold(ORDERS, true).write(ORDERS, insert(1L, "cut short")).commit();

    writer.hold(ORDERS, true).write(ORDERS, insert(2L, "kept")).release(ORDERS).commit();

    assertThat(rows(ORDERS)).containsExactly(values(2L, "kept"));
  }

  @Test
  void aLoadCanAddAColumnThatADiscardedHoldHasDropped() throws IOException {
    TableDefinition wide = Lakes.keyValueBuilder("db.orders").column("note", type("INT")).build();
    TestWriter writer = writer("w");
    writer.write(wide, insert(1L, "a", 7)).commit();
    writer.hold(wide, false).alter(wide, ORDERS, Map.of()).commit();

    writer.hold(ORDERS, true).write(ORDERS, insert(1L, "loaded")).commit();
    writer.addColumn(ORDERS, wide, "87").release(wide).commit();

    assertThat(rows(ORDERS)).containsExactly(values(1L, "loaded", 87));
  }

  @Test
  void aHoldGoesOnAfterItsTableWasDroppedAndRestored() throws IOException {
    TestWriter writer = writer("w");
    writer.write(ORDERS, insert(1L, "replaced")).commit();
    writer.hold(ORDERS, true).write(ORDERS, insert(2L, "loaded")).commit();
    Publisher publisher = new Publisher(Timeline.open(storage()), TestWriter.HASTY);
    StateSnapshot before = new StateSnapshot(publisher.timeline().latest());
    Ingest last = writer.write(ORDERS, insert(3L, "loaded")).release(ORDERS).stage();

    new TableStatements(publisher, TableLocks.NONE).drop(before.table(ORDERS.name()).layout());
    assertThatThrownBy(() -> writer.commit(last)).hasMessageContaining("db.orders was dropped");
    new Restores(publisher, TableLocks.NONE).restore(before, List.of());
    writer.commit(last);

    assertThat(rows(ORDERS)).containsExactlyInAnyOrder(values(2L, "loaded"), values(3L, "loaded"));
  }
}
