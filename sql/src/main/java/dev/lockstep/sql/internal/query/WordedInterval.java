package dev.lockstep.sql.internal.query;

import dev.lockstep.sql.internal.text.Token;
import java.math.BigDecimal;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;

/** PostgreSQL's {@code INTERVAL '1 day 2 hours'}, which has its units inside the text. */
final class WordedInterval {
  private static final String PART = "\\s*([+-]?\\d{1,9}(?:\\.\\d{1,6})?)\\s*([a-z]+?)s?\\b\\s*";
  private static final Pattern ONE = Pattern.compile(PART, Pattern.CASE_INSENSITIVE);
  private static final Pattern ALL =
      Pattern.compile("(?:" + PART + "){1,8}", Pattern.CASE_INSENSITIVE);

  private WordedInterval() {}

  static boolean isOne(Token text) {
    return ALL.matcher(text.text()).matches();
  }

  /** As a sum of standard intervals. */
  static String sql(Token text) {
    List<String> parts =
        ONE.matcher(text.text())
            .results()
            .map(
                part ->
                    standard(
                        new BigDecimal(part.group(1)),
                        part.group(2).toUpperCase(Locale.ROOT),
                        text))
            .toList();
    if (parts.stream().map(part -> part.endsWith("MONTH")).distinct().count() > 1) {
      throw text.error(
          "An interval has months, or days and less, but not both. Add two intervals in turn.");
    }
    return "(" + String.join(" + ", parts) + ")";
  }

  private static String standard(BigDecimal count, String unit, Token text) {
    return switch (unit) {
      case "YEAR" -> literal(count, "12", "MONTH");
      case "MONTH", "MON" -> literal(count, "1", "MONTH");
      case "WEEK" -> literal(count, "7", "DAY");
      case "DAY" -> literal(count, "1", "DAY");
      case "HOUR" -> literal(count, "3600", "SECOND");
      case "MINUTE", "MIN" -> literal(count, "60", "SECOND");
      case "SECOND", "SEC" -> literal(count, "1", "SECOND");
      case "MILLISECOND" -> literal(count, "0.001", "SECOND");
      case "MICROSECOND" -> literal(count, "0.000001", "SECOND");
      default ->
          throw text.error("This interval has an unknown unit. Write it as in '1 day 2 hours'.");
    };
  }

  private static String literal(BigDecimal count, String factor, String unit) {
    BigDecimal amount = count.multiply(new BigDecimal(factor)).stripTrailingZeros();
    return unit.equals("DAY") && amount.scale() > 0
        ? literal(amount, "86400", "SECOND")
        : "INTERVAL '%s' %s".formatted(amount.toPlainString(), unit);
  }
}
