package dev.lockstep.server.internal.status;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLEncoder;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import org.apache.commons.lang3.Strings;

/**
 * Which tables a page lists.
 *
 * @param text a part of their names
 * @param page counts from 0
 */
record TableFilter(String text, int page, int pageSize) {
  static final TableFilter ALL = new TableFilter("", 0, Integer.MAX_VALUE);

  /**
   * Returns its share of some rows. If that is not all, it writes how many there are, with links to
   * the others.
   */
  <T> List<T> apply(List<T> rows, Function<T, String> name, Markup out) {
    List<T> matching =
        rows.stream().filter(row -> Strings.CI.contains(name.apply(row), text)).toList();
    List<T> shown = matching.stream().skip((long) page * pageSize).limit(pageSize).toList();
    if (shown.size() < rows.size()) {
      long first = (long) page * pageSize;
      out.element(
          "p",
          () -> {
            out.leaf(
                "span",
                shown.isEmpty()
                    ? "No table here matches."
                    : String.format(
                        Locale.ROOT,
                        "%,d to %,d of %,d.",
                        first + 1,
                        first + shown.size(),
                        matching.size()));
            if (page > 0) {
              out.leaf("a", "Previous", "href", link(page - 1));
            }
            if (first + shown.size() < matching.size()) {
              out.leaf("a", "Next", "href", link(page + 1));
            }
          });
    }
    return shown;
  }

  private String link(int other) {
    return "?table=%s&page=%d".formatted(URLEncoder.encode(text, UTF_8), other);
  }
}
