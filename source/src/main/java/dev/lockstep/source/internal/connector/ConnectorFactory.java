package dev.lockstep.source.internal.connector;

import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.config.Options;
import java.io.IOException;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.ServiceLoader;
import org.apache.flink.table.types.logical.RowType;

/** One kind of source, as a pipeline file names it. {@link ServiceLoader} finds these. */
public interface ConnectorFactory {
  /** In the order of their types' names. */
  List<ConnectorFactory> ALL =
      ServiceLoader.load(ConnectorFactory.class, ConnectorFactory.class.getClassLoader()).stream()
          .map(ServiceLoader.Provider::get)
          .sorted(Comparator.comparing(ConnectorFactory::type))
          .toList();

  /**
   * What a connector is told of its pipeline.
   *
   * @param nonce random, and the same in all attempts of a job
   */
  record Context(String pipeline, Selection selection, long nonce, LakeColumns lake) {}

  /** For a source that does not know its own types. */
  interface LakeColumns {
    /** Those of a source table's first lake table, if readers see one. */
    Optional<RowType> of(TableName sourceTable) throws IOException;
  }

  static Optional<ConnectorFactory> find(String type) {
    return ALL.stream().filter(factory -> factory.type().equals(type)).findFirst();
  }

  /** The value of the source's {@code type}. */
  String type();

  Class<? extends CatalogFingerprint> fingerprintType();

  /** Checks every key of the {@code source} section, {@link SourceOptions#ALL} among them. */
  Options parse(Section section);

  /** Touches no server. The options are those that {@link #parse} gave. */
  Connector create(Section section, Options options, Context context);
}
