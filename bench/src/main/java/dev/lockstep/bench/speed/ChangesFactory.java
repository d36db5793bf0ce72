package dev.lockstep.bench.speed;

import static java.util.Objects.requireNonNull;

import java.util.Map;
import java.util.Set;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.connector.datagen.source.DataGeneratorSource;
import org.apache.flink.connector.datagen.source.GeneratorFunction;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.connector.source.ScanTableSource;
import org.apache.flink.table.connector.source.SourceProvider;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.factories.DynamicTableSourceFactory;
import org.apache.flink.table.types.DataType;
import org.apache.flink.types.RowKind;

/** A {@link Workload} as a SQL table. With {@code append}, every change is an insert. */
public final class ChangesFactory implements DynamicTableSourceFactory {
  @Override
  public String factoryIdentifier() {
    return "changes";
  }

  @Override
  public Set<ConfigOption<?>> requiredOptions() {
    return Set.of();
  }

  @Override
  public Set<ConfigOption<?>> optionalOptions() {
    return Set.of();
  }

  @Override
  public DynamicTableSource createDynamicTableSource(Context context) {
    Map<String, String> options = context.getCatalogTable().getOptions();
    Workload workload =
        new Workload(
            Workload.Shape.valueOf(requireNonNull(options.get("shape"))),
            1,
            Long.parseLong(requireNonNull(options.get("changes"))));
    return new Changes(
        workload, Boolean.parseBoolean(options.get("append")), context.getPhysicalRowDataType());
  }

  private record Changes(Workload workload, boolean append, DataType type)
      implements ScanTableSource {
    @Override
    public ChangelogMode getChangelogMode() {
      return append ? ChangelogMode.insertOnly() : ChangelogMode.all();
    }

    @Override
    public ScanRuntimeProvider getScanRuntimeProvider(ScanContext context) {
      return SourceProvider.of(
          new DataGeneratorSource<>(
              new Generator(workload, append),
              workload.changes(),
              context.<RowData>createTypeInformation(type)));
    }

    @Override
    public DynamicTableSource copy() {
      return this;
    }

    @Override
    public String asSummaryString() {
      return "changes";
    }
  }

  private record Generator(Workload workload, boolean append)
      implements GeneratorFunction<Long, RowData> {
    @Override
    public RowData map(Long n) {
      RowData row = workload.change(n);
      if (append) {
        row.setRowKind(RowKind.INSERT);
      }
      return row;
    }
  }
}
