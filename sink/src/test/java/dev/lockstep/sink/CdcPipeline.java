package dev.lockstep.sink;

import java.nio.file.Path;
import java.time.Duration;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.ServiceLoader;
import java.util.Set;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.cdc.common.event.Event;
import org.apache.flink.cdc.common.event.SchemaChangeEventType;
import org.apache.flink.cdc.common.factories.DataSinkFactory;
import org.apache.flink.cdc.common.factories.Factory;
import org.apache.flink.cdc.common.factories.FactoryHelper;
import org.apache.flink.cdc.common.pipeline.RouteMode;
import org.apache.flink.cdc.common.pipeline.SchemaChangeBehavior;
import org.apache.flink.cdc.common.sink.DataSink;
import org.apache.flink.cdc.common.sink.FlinkSinkProvider;
import org.apache.flink.cdc.common.sink.MetadataApplier;
import org.apache.flink.cdc.runtime.operators.schema.regular.BatchSchemaOperator;
import org.apache.flink.cdc.runtime.operators.schema.regular.SchemaOperatorFactory;
import org.apache.flink.cdc.runtime.operators.sink.DataSinkWriterOperatorFactory;
import org.apache.flink.cdc.runtime.partitioning.BatchRegularPrePartitionOperator;
import org.apache.flink.cdc.runtime.partitioning.EventPartitioner;
import org.apache.flink.cdc.runtime.partitioning.PartitioningEventKeySelector;
import org.apache.flink.cdc.runtime.partitioning.PostPartitionProcessor;
import org.apache.flink.cdc.runtime.partitioning.RegularPrePartitionOperator;
import org.apache.flink.cdc.runtime.typeutils.EventTypeInfo;
import org.apache.flink.cdc.runtime.typeutils.PartitioningEventTypeInfo;
import org.apache.flink.runtime.jobgraph.OperatorID;
import org.apache.flink.streaming.api.connector.sink2.CommittableMessageTypeInfo;
import org.apache.flink.streaming.api.connector.sink2.SupportsPreWriteTopology;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.streaming.api.graph.StreamGraphHasherV2;

/** Flink CDC's real operators, chained as its composer chains them, from a script to our sink. */
final class CdcPipeline {
  private static final String SCHEMA_UID = "schema";

  final Map<String, String> sink = new HashMap<>();
  final Set<SchemaChangeEventType> accepted = EnumSet.allOf(SchemaChangeEventType.class);
  SchemaChangeBehavior behavior = SchemaChangeBehavior.EVOLVE;

  CdcPipeline(Path lake) {
    sink.put("warehouse", "faulty:" + lake);
    sink.put("compaction.mode", "external");
  }

  /** Finds the factory as the launcher does. */
  DataSink create() {
    DataSinkFactory factory =
        (DataSinkFactory)
            ServiceLoader.load(Factory.class).stream()
                .map(ServiceLoader.Provider::get)
                .filter(candidate -> candidate.identifier().equals("lockstep"))
                .findFirst()
                .orElseThrow();
    return factory.createDataSink(
        new FactoryHelper.DefaultContext(
            org.apache.flink.cdc.common.configuration.Configuration.fromMap(sink),
            new org.apache.flink.cdc.common.configuration.Configuration(),
            getClass().getClassLoader()));
  }

  @SuppressWarnings("unchecked")
  void attachTo(DataStream<Event> events, boolean batch) {
    int parallelism = events.getExecutionEnvironment().getParallelism();
    DataSink created = create();
    MetadataApplier applier =
        created.getMetadataApplier().setAcceptedSchemaEvolutionTypes(accepted);
    var hash = created.getDataChangeEventHashFunctionProvider(parallelism);
    OperatorID schemas = new OperatorID(StreamGraphHasherV2.generateUserSpecifiedHash(SCHEMA_UID));
    SingleOutputStreamOperator<Event> evolved =
        batch
            ? events.transform(
                "schema",
                new EventTypeInfo(),
                new BatchSchemaOperator(List.of(), RouteMode.ALL_MATCH, applier, "UTC"))
            : events.transform(
                "schema",
                new EventTypeInfo(),
                new SchemaOperatorFactory(
                    applier,
                    List.of(),
                    RouteMode.ALL_MATCH,
                    Duration.ofMinutes(1),
                    behavior,
                    "UTC"));
    DataStream<Event> partitioned =
        evolved
            .uid(SCHEMA_UID)
            .setParallelism(1)
            .transform(
                "pre-partition",
                new PartitioningEventTypeInfo(),
                batch
                    ? new BatchRegularPrePartitionOperator(parallelism, hash)
                    : new RegularPrePartitionOperator(schemas, parallelism, hash))
            .uid("pre-partition")
            .setParallelism(1)
            .partitionCustom(new EventPartitioner(), new PartitioningEventKeySelector())
            .map(new PostPartitionProcessor(), new EventTypeInfo())
            .uid("post-partition");
    Sink<Event> provided = ((FlinkSinkProvider) created.getEventSinkProvider()).getSink();
    ((SupportsPreWriteTopology<Event>) provided)
        .addPreWriteTopology(partitioned)
        .transform(
            "writer",
            CommittableMessageTypeInfo.noOutput(),
            new DataSinkWriterOperatorFactory<>(provided, batch, schemas))
        .uid("sink-writer");
  }
}
