package dev.lockstep.jobs.internal.cli;

import java.io.PrintWriter;
import java.util.List;
import picocli.CommandLine;

/** The choice of how rows are printed. */
final class FormatOption {
  enum Format {
    TABLE,
    CSV,
    JSON
  }

  @CommandLine.Option(
      names = "--format",
      paramLabel = "table|csv|json",
      description = "How to print rows; table by default.")
  Format format = Format.TABLE;

  RowPrinter printer(PrintWriter out, List<String> columns) {
    return switch (format) {
      case TABLE -> new RowPrinter.Aligned(out, columns);
      case CSV -> new RowPrinter.Csv(out, columns);
      case JSON -> new RowPrinter.JsonLines(out, columns);
    };
  }
}
