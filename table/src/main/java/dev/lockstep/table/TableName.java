package dev.lockstep.table;

import java.io.Serializable;
import java.util.Comparator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A table's name in a warehouse. Both parts may be any text, and letter case matters. */
public record TableName(String database, String table)
    implements Comparable<TableName>, Serializable {
  private static final Comparator<TableName> ORDER =
      Comparator.comparing(TableName::database).thenComparing(TableName::table);
  private static final String PART = "(`(?:[^`]|``)++`|[^.`]++)";
  private static final Pattern QUALIFIED = Pattern.compile(PART + "\\." + PART);

  public TableName {
    if (database.isEmpty() || table.isEmpty()) {
      throw new LockstepException("A table's name needs both a database and a table part.");
    }
  }

  /** Parses {@code database.table}. A part that holds a dot or a backtick goes in backticks. */
  public static TableName parse(String text) {
    Matcher parts = QUALIFIED.matcher(text);
    if (!parts.matches()) {
      throw new LockstepException(
          "'%s' is not a table name. Write database.table, with backticks around a part that holds a dot."
              .formatted(text));
    }
    return new TableName(unquote(parts.group(1)), unquote(parts.group(2)));
  }

  @Override
  public int compareTo(TableName other) {
    return ORDER.compare(this, other);
  }

  /** The form that {@link #parse} reads. */
  @Override
  public String toString() {
    return quote(database) + "." + quote(table);
  }

  private static String quote(String part) {
    return part.contains(".") || part.contains("`") ? "`" + part.replace("`", "``") + "`" : part;
  }

  private static String unquote(String part) {
    return part.startsWith("`") ? part.substring(1, part.length() - 1).replace("``", "`") : part;
  }
}
