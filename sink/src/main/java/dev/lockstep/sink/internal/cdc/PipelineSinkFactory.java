package dev.lockstep.sink.internal.cdc;

import dev.lockstep.sink.internal.SinkSettings;
import java.util.List;
import java.util.Set;
import org.apache.flink.cdc.common.configuration.ConfigOption;
import org.apache.flink.cdc.common.event.DataChangeEvent;
import org.apache.flink.cdc.common.factories.DataSinkFactory;
import org.apache.flink.cdc.common.function.HashFunctionProvider;
import org.apache.flink.cdc.common.sink.DataSink;
import org.apache.flink.cdc.common.sink.EventSinkProvider;
import org.apache.flink.cdc.common.sink.FlinkSinkProvider;
import org.apache.flink.cdc.common.sink.MetadataApplier;

/** {@code sink: type: lockstep}, under Flink CDC's launcher. */
public final class PipelineSinkFactory implements DataSinkFactory {
  @Override
  public String identifier() {
    return "lockstep";
  }

  /** Lockstep checks its options itself, in the same way wherever they are given. */
  @Override
  public Set<ConfigOption<?>> requiredOptions() {
    return Set.of();
  }

  @Override
  public Set<ConfigOption<?>> optionalOptions() {
    return Set.of();
  }

  @Override
  public DataSink createDataSink(Context context) {
    PipelineOptions options = PipelineOptions.parse(context.getFactoryConfiguration().toMap());
    SinkSettings settings = SinkSettings.mint(options.all(), List.of());
    return new DataSink() {
      @Override
      public EventSinkProvider getEventSinkProvider() {
        return FlinkSinkProvider.of(new PipelineSink(options, settings));
      }

      @Override
      public MetadataApplier getMetadataApplier() {
        return new SchemaChangeGate(options.all().get(PipelineOptions.IGNORE_DEFAULTS));
      }

      @Override
      public HashFunctionProvider<DataChangeEvent> getDataChangeEventHashFunctionProvider() {
        return new KeyHash(options);
      }
    };
  }
}
