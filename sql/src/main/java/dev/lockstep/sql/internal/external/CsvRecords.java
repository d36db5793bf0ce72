package dev.lockstep.sql.internal.external;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.groupingBy;

import dev.lockstep.sql.internal.value.SqlError;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.internal.config.Count;
import dev.lockstep.table.internal.config.Option;
import dev.lockstep.table.internal.config.Options;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.commons.csv.CSVFormat;
import org.apache.commons.csv.CSVParser;
import org.apache.commons.csv.CSVRecord;
import org.apache.commons.csv.QuoteMode;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.flink.table.types.logical.LogicalType;
import org.jspecify.annotations.Nullable;

/**
 * A CSV file. An empty field is a null, and {@code ""} is an empty string. Empty rows are passed
 * by.
 */
final class CsvRecords implements Records {
  private static final int SAMPLED_LINES = 20;
  private static final int SAMPLED_CHARACTERS = 1 << 16;
  private static final List<String> DELIMITERS = List.of(",", ";", "\t", "|");

  private final Path file;
  private final BufferedReader text;
  private final CSVParser parser;
  private final Iterator<CSVRecord> records;
  private final List<String> names;
  private @Nullable List<@Nullable String> first;
  private long skipped;

  /** The first lines, and whether most of them have several fields. */
  private List<String> sample = List.of();

  private boolean wide;

  /** With {@code declared} columns, a first row that names none of them is data. */
  CsvRecords(Path file, Map<String, String> options, List<String> declared) throws IOException {
    this.file = file;
    Options settings =
        Options.parse(
            options,
            List.of(
                Option.text("location"),
                Settings.HEADER,
                Settings.DELIMITER,
                Settings.SKIP,
                Settings.ENCODING));
    text = TextFiles.open(Files.newInputStream(file), settings.get(Settings.ENCODING));
    try {
      for (; skipped < settings.get(Settings.SKIP) && text.readLine() != null; skipped++) {}
      String delimiter = settings.find(Settings.DELIMITER).orElse(guessDelimiter());
      parser =
          CSVFormat.RFC4180
              .builder()
              .setDelimiter(delimiter)
              .setNullString("")
              .setQuoteMode(QuoteMode.ALL_NON_NULL)
              .get()
              .parse(text);
      records = parser.iterator();
      names = readNames(settings.find(Settings.HEADER), declared);
    } catch (IOException | RuntimeException e) {
      text.close();
      throw explain(e);
    }
  }

  private static final class Settings {
    static final Option<Boolean> HEADER = Option.flag("header");
    static final Option<String> DELIMITER =
        Option.of("delimiter", "one character, or \\t", value -> value.replace("\\t", "\t"))
            .restrictedTo("one character, or \\t", value -> value.matches("[^\"\r\n]"));
    static final Option<Integer> SKIP = Option.integer("skip", 0, 1000).withDefault(0);
    static final Option<Charset> ENCODING =
        Option.of("encoding", "one such as UTF-8 or windows-1252", Charset::forName)
            .withDefault(UTF_8);
  }

  @Override
  public @Nullable Map<String, @Nullable Object> next() {
    List<@Nullable String> fields = first != null ? first : row();
    first = null;
    if (fields == null) {
      return null;
    }
    if (fields.size() < names.size()
        || fields.stream().skip(names.size()).anyMatch(Objects::nonNull)) {
      throw new SqlError(
          SqlError.BAD_DATA,
          "%s has %s for %s. Quote a value that holds the delimiter, or set OPTIONS (delimiter ';') or, for a title, (skip 1)."
              .formatted(
                  place(), Count.of(fields.size(), "field"), Count.of(names.size(), "column")));
    }
    Map<String, @Nullable Object> record = new LinkedHashMap<>();
    IntStream.range(0, names.size()).forEach(i -> record.put(names.get(i), fields.get(i)));
    return record;
  }

  @Override
  public Map<String, Optional<LogicalType>> columns() {
    Map<String, Optional<LogicalType>> columns = new LinkedHashMap<>();
    names.forEach(name -> columns.put(name, Optional.empty()));
    return columns;
  }

  @Override
  public String place() {
    return file + ", line " + (skipped + parser.getCurrentLineNumber());
  }

  @Override
  public void close() throws IOException {
    text.close();
  }

  /** A row of one field above wider ones is a title. */
  private List<String> readNames(Optional<Boolean> header, List<String> declared) {
    List<@Nullable String> row = row();
    while (row != null
        && wide
        && !header.equals(Optional.of(false))
        && row.stream().filter(Objects::nonNull).count() == 1
        && (row.size() == 1 || declared.isEmpty() || isTitleAbove(declared))) {
      row = row();
    }
    if (row == null) {
      return declared;
    }
    List<String> found =
        new ArrayList<>(row.stream().map(name -> name == null ? "" : name.strip()).toList());
    if (!header.orElse(
        declared.isEmpty()
            || declared.stream()
                .anyMatch(
                    column -> ExternalTables.nameOf(column, new HashSet<>(found)).isPresent()))) {
      first = row;
      return declared.isEmpty()
          ? IntStream.rangeClosed(1, row.size()).mapToObj(n -> "column" + n).toList()
          : declared;
    }
    while (found.get(found.size() - 1).isEmpty() && found.size() > 1) {
      found.remove(found.size() - 1);
    }
    if (found.contains("") || Set.copyOf(found).size() < found.size()) {
      throw new SqlError(
          SqlError.BAD_DATA,
          "%s is taken for the header, but has an empty name or one twice. Correct it, or set OPTIONS (skip 1) or (header false)."
              .formatted(place()));
    }
    return found;
  }

  /** Whether a later line of the sample is the header of these columns. */
  private boolean isTitleAbove(List<String> declared) {
    return sample.stream()
        .skip(parser.getCurrentLineNumber())
        .anyMatch(
            line ->
                declared.stream()
                    .allMatch(
                        column ->
                            line.toLowerCase(Locale.ROOT)
                                .contains(column.toLowerCase(Locale.ROOT))));
  }

  /** The next that is not empty. */
  private @Nullable List<@Nullable String> row() {
    try {
      while (records.hasNext()) {
        List<@Nullable String> fields = records.next().toList();
        if (fields.stream()
            .anyMatch(field -> field != null && (field.isEmpty() || !field.isBlank()))) {
          return fields;
        }
      }
      return null;
    } catch (UncheckedIOException e) {
      throw explain(e);
    }
  }

  /**
   * The one that Excel's {@code sep=} line names, or that gives most lines the same number of
   * fields.
   */
  private String guessDelimiter() throws IOException {
    char[] start = new char[SAMPLED_CHARACTERS];
    text.mark(start.length);
    int length = org.apache.commons.io.IOUtils.read(text, start);
    text.reset();
    sample = new String(start, 0, length).lines().limit(SAMPLED_LINES).toList();
    ToLongFunction<String> agreement =
        delimiter ->
            sample.stream()
                .map(line -> StringUtils.countMatches(line.replaceAll("\"[^\"]*\"", ""), delimiter))
                .filter(count -> count > 0)
                .collect(groupingBy(count -> count, Collectors.counting()))
                .values()
                .stream()
                .max(Long::compare)
                .orElse(0L);
    String best = Collections.max(DELIMITERS, Comparator.comparingLong(agreement));
    wide =
        2 * agreement.applyAsLong(best) >= sample.stream().filter(line -> !line.isBlank()).count();
    if (!sample.isEmpty() && sample.get(0).matches("(?i)sep=.")) {
      skipped++;
      sample = sample.subList(1, sample.size());
      return text.readLine().substring("sep=".length());
    }
    return wide ? best : ",";
  }

  private RuntimeException explain(Exception failure) {
    if (failure instanceof LockstepException known) {
      return known;
    }
    Throwable cause = ExceptionUtils.getRootCause(failure);
    return new SqlError(
        SqlError.BAD_DATA,
        cause instanceof CharacterCodingException
            ? "%s is not in the expected encoding. Save it as UTF-8, or set OPTIONS (encoding 'windows-1252')."
                .formatted(file)
            : "%s cannot be read as CSV: %s.".formatted(file, cause.getMessage()));
  }
}
