package dev.lockstep.server.internal.status;

import java.io.PrintWriter;
import java.util.List;
import java.util.Locale;
import org.apache.commons.text.StringEscapeUtils;

/** Writes HTML and SVG. Only names of elements and attributes are written as they come. */
final class Markup {
  private final PrintWriter out;

  Markup(PrintWriter out) {
    this.out = out;
  }

  /** Attributes are names and values in turn. */
  void element(String name, Runnable content, Object... attributes) {
    start(name, attributes);
    content.run();
    out.print("</" + name + ">\n");
  }

  void leaf(String name, Object text, Object... attributes) {
    element(name, () -> out.print(escape(text)), attributes);
  }

  /** For our own text alone. */
  void verbatim(String markup) {
    out.print(markup);
  }

  /** An element of HTML's that has no end. */
  void start(String name, Object... attributes) {
    out.print("<" + name);
    for (int i = 0; i < attributes.length; i += 2) {
      out.print(" " + attributes[i] + "=\"" + escape(attributes[i + 1]) + "\"");
    }
    out.print(">");
  }

  /** Numbers go to the right. A cell that is a {@link Runnable} writes itself. */
  void table(List<String> headings, List<List<Object>> rows) {
    element("div", () -> bareTable(headings, rows), "class", "scrolls");
  }

  private void bareTable(List<String> headings, List<List<Object>> rows) {
    element(
        "table",
        () -> {
          element(
              "tr",
              () -> {
                for (int i = 0; i < headings.size(); i++) {
                  leaf("th", headings.get(i), "class", hasNumbers(rows, i) ? "number" : "text");
                }
              });
          rows.forEach(
              row ->
                  element(
                      "tr",
                      () ->
                          row.forEach(
                              cell ->
                                  element(
                                      "td",
                                      cell instanceof Runnable content
                                          ? content
                                          : () -> out.print(escape(cell)),
                                      "class",
                                      kindOf(cell)))));
        });
  }

  private static boolean hasNumbers(List<List<Object>> rows, int column) {
    return rows.stream().anyMatch(row -> row.get(column) instanceof Number);
  }

  private static String kindOf(Object cell) {
    return cell instanceof Number
        ? "number"
        : cell instanceof TableHealth.Verdict verdict
            ? verdict.name().toLowerCase(Locale.ROOT)
            : "text";
  }

  private static String escape(Object value) {
    return StringEscapeUtils.escapeHtml4(
        value instanceof Double real
            ? String.format(Locale.ROOT, "%.1f", real)
            : value instanceof Long whole
                ? String.format(Locale.ROOT, "%,d", whole)
                : value.toString());
  }
}
