package dev.lockstep.sql.internal.query;

import static java.util.Objects.requireNonNullElse;
import static java.util.Objects.requireNonNullElseGet;
import static java.util.stream.Collectors.toSet;

import com.google.common.base.Suppliers;
import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import dev.lockstep.sql.internal.text.Name;
import dev.lockstep.sql.internal.text.Token;
import dev.lockstep.sql.internal.value.BoundValue;
import dev.lockstep.sql.internal.value.SqlError;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.TableName;
import java.io.UncheckedIOException;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.calcite.avatica.util.Casing;
import org.apache.calcite.config.CalciteConnectionConfig;
import org.apache.calcite.jdbc.CalciteSchema;
import org.apache.calcite.plan.RelOptCluster;
import org.apache.calcite.prepare.CalciteCatalogReader;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.type.RelDataType;
import org.apache.calcite.rel.type.RelDataTypeFactory;
import org.apache.calcite.runtime.CalciteContextException;
import org.apache.calcite.schema.impl.AbstractSchema;
import org.apache.calcite.schema.impl.AbstractTable;
import org.apache.calcite.sql.SqlKind;
import org.apache.calcite.sql.SqlNode;
import org.apache.calcite.sql.SqlOperator;
import org.apache.calcite.sql.parser.SqlParseException;
import org.apache.calcite.sql.parser.SqlParser;
import org.apache.calcite.sql.parser.SqlParserPos;
import org.apache.calcite.sql.parser.SqlParserUtil;
import org.apache.calcite.sql.parser.babel.SqlBabelParserImpl;
import org.apache.calcite.sql.validate.SqlConformanceEnum;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.jspecify.annotations.Nullable;

/** Has Calcite parse, check and translate one statement's queries, and notes what they read. */
public final class Planner {
  private static final int DEEPEST_VIEW = 50;
  private static final String CURRENT = "$CURRENT";

  private static final SqlParser.Config PARSER =
      SqlParser.config()
          .withParserFactory(SqlBabelParserImpl.FACTORY)
          .withConformance(SqlConformanceEnum.LENIENT)
          .withUnquotedCasing(Casing.UNCHANGED)
          .withIdentifierMaxLength(1024);

  /** What a statement is planned with. A plan holds for other parameters of the same types. */
  public record Context(
      Source.Finder finder, String schema, ZoneId zone, List<@Nullable Object> parameters) {
    public @Nullable Object parameter(Token mark) {
      int index = Integer.parseInt(mark.text());
      if (index >= parameters.size()) {
        throw mark.error("A parameter needs a prepared statement. Write the value in its place.");
      }
      return parameters.get(index);
    }
  }

  private final Context context;
  private final List<Source> sources = new ArrayList<>();
  private final List<SqlOperator> moreFunctions;
  final List<ValueList> lists = new ArrayList<>();
  private final Map<TableName, Shared> views = new HashMap<>();
  private final Variables variables;
  private final Outline outline = new Outline();
  private int depth;

  /** One for all its queries, so that their variables differ. */
  private final RelOptCluster cluster = Converter.cluster();

  public Planner(Context context, List<SqlOperator> moreFunctions) {
    this(context, moreFunctions, new Variables());
  }

  public Planner(Context context, List<SqlOperator> moreFunctions, Variables variables) {
    this.context = context;
    this.moreFunctions = moreFunctions;
    this.variables = variables;
  }

  /** What decides whether a plan holds for some parameters. */
  public static List<String> shapeOf(List<@Nullable Object> parameters) {
    return parameters.stream()
        .map(value -> value == null ? "" : Types.ofValue(value).toString())
        .toList();
  }

  public Context context() {
    return context;
  }

  public Variables variables() {
    return variables;
  }

  /** The steps of all plans so far, as EXPLAIN shows them. */
  public List<String> explanation() {
    return outline.lines();
  }

  /** All that was found so far, also through views. */
  public List<Source> sources() {
    return sources;
  }

  public Source find(Name name) {
    return note(context.finder.find(name, context.schema, null, false));
  }

  public Plan plan(List<Token> query) {
    return plan(query, Map.of());
  }

  /** With some more tables, under names that users cannot have. */
  public Plan plan(List<Token> query, Map<String, Source> own) {
    return plan(query, own, false);
  }

  /** For rows that are to be cast to a table's columns: some values are {@link BoundValue}s. */
  public Plan planToStore(List<Token> query) {
    return plan(query, Map.of(), true);
  }

  private Plan plan(List<Token> query, Map<String, Source> own, boolean toStore) {
    RelNode rel = translate(query, context.schema, own);
    return new Plan(
        rel.getRowType().getFieldNames(),
        rel.getRowType().getFieldList().stream().map(field -> Types.of(field.getType())).toList(),
        new Compiler(lists, outline).compileResult(rel, toStore),
        Origin.ofColumns(rel));
  }

  /**
   * Its columns are those of today's query, which must still fit those that it was created with.
   */
  private Shared expand(Source.View view) {
    Shared known = views.get(view.name());
    if (known != null) {
      return known;
    }
    if (++depth > DEEPEST_VIEW) {
      throw new SqlError(
          SqlError.LIMIT,
          "View %s rests on itself, or on over %d other views in a row."
              .formatted(view.name(), DEEPEST_VIEW));
    }
    try {
      Shared expanded = ViewColumns.fit(translate(view.query(), view.schema(), Map.of()), view);
      views.put(view.name(), expanded);
      return expanded;
    } catch (SqlError e) {
      throw depth == 1 ? e.in("In view " + view.name()) : e;
    } finally {
      depth--;
    }
  }

  private Source note(Source source) {
    sources.add(source);
    return source;
  }

  RelNode translate(List<Token> query, String schema, Map<String, Source> own) {
    Dialect dialect = new Dialect(query, context, lists, variables);
    List<Source> named = new ArrayList<>();
    Effort effort = new Effort(dialect.tokens.size());
    String sql = Token.sql(dialect.tokens);
    try {
      SqlNode parsed = SqlParser.create(sql, PARSER).parseQuery();
      if (!parsed.isA(SqlKind.QUERY)) {
        throw query.get(0).error("Syntax error: expected a query.");
      }
      NameMatcher matcher =
          new NameMatcher(
              dialect.tokens.stream()
                  .filter(token -> token.kind() == Token.Kind.QUOTED)
                  .map(Token::text)
                  .collect(toSet()));
      CalciteCatalogReader catalog =
          new CalciteCatalogReader(
              namesIn(dialect, schema, own, named),
              matcher,
              List.of(List.of(CURRENT), List.of()),
              Types.FACTORY,
              CalciteConnectionConfig.DEFAULT) {};
      Scopes scopes = new Scopes(matcher);
      SqlNode rewritten = new Rewriter(scopes, effort).rewrite(parsed);
      scopes.respellTables();
      List<SqlOperator> functions =
          Stream.concat(moreFunctions.stream(), variables.functions()).toList();
      Validator validator =
          new Validator(new Functions(context.parameters, functions), catalog, effort);
      SqlNode valid = validator.validate(rewritten);

      dialect.variablesUsed.forEach(use -> Variables.requireClear(use, query, named));
      return new Converter(validator, catalog, cluster, effort)
          .convertQuery(valid, false, true)
          .project();
    } catch (SqlParseException e) {
      if (e.getCause() instanceof StackOverflowError overflow) {
        throw overflow;
      }
      SqlParserPos place = requireNonNullElse(e.getPos(), SqlParserPos.ZERO);
      Token token = tokenAt(dialect.tokens, sql, place.getLineNum(), place.getColumnNum());
      String detail = requireNonNullElse(e.getMessage(), "").lines().findFirst().orElse("");
      throw token.error(
          detail.contains("<EOF>")
              ? "Syntax error: the statement ends too early."
              : detail.matches("(Encountered|Incorrect syntax|Lexical).*") || detail.isEmpty()
                  ? "Syntax error near '%s'.".formatted(token.text())
                  : "Syntax error: " + detail + ".");
    } catch (RuntimeException | AssertionError e) {
      throw explain(e, dialect.tokens, sql, schema);
    }
  }

  private RuntimeException explain(
      Throwable failure, List<Token> tokens, String sql, String schema) {
    for (Throwable cause : ExceptionUtils.getThrowableList(failure)) {
      if (cause instanceof LockstepException || cause instanceof UncheckedIOException) {
        return (RuntimeException) cause;
      } else if (cause instanceof StackOverflowError overflow) {
        throw overflow;
      }
    }
    String message =
        requireNonNullElse(
                ExceptionUtils.getRootCause(failure).getMessage(),
                "it is of a form that Calcite does not take")
            .replace(CURRENT + ".", "")
            .lines()
            .findFirst()
            .orElse("");
    CalciteContextException placed =
        ExceptionUtils.throwableOfType(failure, CalciteContextException.class);
    if (placed != null && message.startsWith("Object '")) {
      int at = positionAt(tokens, sql, placed.getPosLine(), placed.getPosColumn());
      boolean qualified = at + 2 < tokens.size() && tokens.get(at + 1).is(".");
      // The finder's own refusal has the whole name, and suggests another.
      context.finder.find(
          qualified ? new Name(tokens.get(at), tokens.get(at + 2)) : new Name(null, tokens.get(at)),
          schema,
          null,
          false);
    }
    RuntimeException error =
        placed == null
            ? new SqlError(SqlError.INVALID, "The query cannot be planned: " + message + ".")
            : tokenAt(tokens, sql, placed.getPosLine(), placed.getPosColumn())
                .error(message.replace("Object '", "Table '") + ".");
    error.addSuppressed(failure);
    return error;
  }

  /** The token at a place in the rewritten text, or the nearest before it that the user wrote. */
  private static Token tokenAt(List<Token> tokens, String sql, int line, int column) {
    return Stream.concat(
            Lists.reverse(tokens.subList(0, positionAt(tokens, sql, line, column) + 1)).stream(),
            tokens.stream())
        .filter(token -> token.line() > 0)
        .findFirst()
        .orElse(tokens.get(0));
  }

  private static int positionAt(List<Token> tokens, String sql, int line, int column) {
    int index = line < 1 ? 0 : SqlParserUtil.lineColToIndex(sql, line, column);
    int passed = 0;
    for (int offset = 0; passed < tokens.size() && offset <= index; passed++) {
      offset += tokens.get(passed).sql().length() + 1;
    }
    return passed - 1;
  }

  /**
   * A schema with each word that may be a table's name, spelt as it was typed. Those that are go
   * into {@code named}.
   */
  private CalciteSchema namesIn(
      Dialect dialect, String schema, Map<String, Source> own, List<Source> named) {
    CalciteSchema root = CalciteSchema.createRootSchema(false, false);
    BiConsumer<String, Map.Entry<String, Supplier<Source>>> add =
        (parent, table) ->
            requireNonNullElseGet(
                    root.getSubSchema(parent, true), () -> root.add(parent, new AbstractSchema()))
                .add(
                    table.getKey(),
                    new Named(
                        Suppliers.memoize(
                            () -> {
                              named.add(table.getValue().get());
                              return Iterables.getLast(named);
                            })));
    root.add(CURRENT, new AbstractSchema());
    own.forEach((name, source) -> add.accept(CURRENT, Map.entry(name, () -> source)));
    dialect.specials.forEach(
        (parent, special) ->
            add.accept(
                parent,
                Map.entry(
                    special.name().table().text(),
                    () ->
                        note(
                            context.finder.find(
                                special.name(), schema, special.point(), special.hinted())))));
    List<Token> tokens = dialect.tokens;
    Set<String> seen = new HashSet<>();
    for (int i = 0; i < tokens.size(); i++) {
      Name name =
          new Name(i >= 2 && tokens.get(i - 1).is(".") ? tokens.get(i - 2) : null, tokens.get(i));
      if (tokens.get(i).isName()
          && seen.add(Token.sql(name.tokens()))
          && context.finder.mayFind(name, schema)) {
        add.accept(
            name.schema() == null ? CURRENT : name.schema().text(),
            Map.entry(
                name.table().text(), () -> note(context.finder.find(name, schema, null, false))));
      }
    }
    return root;
  }

  /** A name that is looked up only once Calcite finds that it is a table's. */
  final class Named extends AbstractTable {
    final Supplier<Source> source;

    Named(Supplier<Source> source) {
      this.source = source;
    }

    @Nullable Shared view() {
      return source.get() instanceof Source.View view ? expand(view) : null;
    }

    @Override
    public RelDataType getRowType(RelDataTypeFactory types) {
      Shared view = view();
      return view != null
          ? view.columns
          : types.createStructType(
              source.get().rowType().getChildren().stream().map(Types::of).toList(),
              source.get().rowType().getFieldNames());
    }
  }
}
