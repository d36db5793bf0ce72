package dev.lockstep.sql.internal.change;

import static java.util.stream.Collectors.toSet;

import dev.lockstep.sql.internal.query.Execution;
import dev.lockstep.sql.internal.query.Plan;
import dev.lockstep.sql.internal.query.Planner;
import dev.lockstep.sql.internal.query.Source;
import dev.lockstep.sql.internal.text.Command;
import dev.lockstep.sql.internal.text.Lexer;
import dev.lockstep.sql.internal.text.Token;
import dev.lockstep.table.internal.schema.Schema;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * INSERT … ON CONFLICT: a query joins the new rows to the table by key. Each of its rows has the
 * old one, the new one, and the values of the update.
 */
final class UpsertRows implements Mutation {
  private static final String PROPOSED = "$PROPOSED";

  private final Target target;
  private final Plan query;
  private final Cell condition;

  /** Absent for DO NOTHING. */
  private final @Nullable Setter setter;

  UpsertRows(Command.Upsert upsert, Target target, Planner planner) {
    this.target = target;
    Schema schema = target.layout.schema();
    if (!upsert.key().isEmpty()
        && !Set.copyOf(target.positions(upsert.key(), upsert.key().size()))
            .equals(schema.key().stream().map(schema::positionOf).collect(toSet()))) {
      throw upsert
          .key()
          .get(0)
          .error(
              "Only the primary key %s can conflict. Name that, or no columns."
                  .formatted(schema.names(schema.key())));
    }
    Insertion insertion = Insertion.of(upsert.insert(), target, planner);
    int offset = 2 * target.fields.size();
    List<List<Token>> columns = new ArrayList<>();
    condition = Cell.of(upsert.condition(), columns, offset, planner.context());
    setter =
        upsert.assignments().isEmpty()
            ? null
            : Setter.of(target, upsert.assignments(), columns, offset, planner.context());
    List<Token> alias = List.of(upsert.alias());
    List<Token> sameKey = new ArrayList<>();
    for (String column : schema.names(schema.key())) {
      List<Token> name = List.of(Token.quoted(column));
      sameKey.addAll(Lexer.compose("AND ?.? = excluded.?", alias, name, name));
    }
    query =
        planner.plan(
            Lexer.compose(
                "SELECT ?.*, excluded.* ? FROM ? AS excluded LEFT JOIN ? AS ? ON TRUE ?",
                alias,
                Cell.listed(columns),
                List.of(Token.quoted(PROPOSED)),
                upsert.table().tokens(),
                alias,
                sameKey),
            Map.of(PROPOSED, new Source.Outside(target.rowType(), insertion::rows, null)));
  }

  @Override
  public Target target() {
    return target;
  }

  @Override
  public void collect(Execution run, Pending changes) throws IOException {
    int width = target.fields.size();
    Set<List<@Nullable Object>> seen = new HashSet<>();
    for (Iterator<@Nullable Object[]> rows = query.root().open(run); rows.hasNext(); ) {
      @Nullable Object[] row = rows.next();
      @Nullable Object[] proposed = Arrays.copyOfRange(row, width, 2 * width);
      run.hold(target.keyOf(proposed));
      if (!seen.add(target.identityOf(proposed))) {
        if (setter != null) {
          throw target.changedTwice(proposed);
        }
      } else if (!target.isPresent(row)) {
        changes.insert(proposed);
      } else if (setter != null && condition.holds(row, run)) {
        changes.replace(row, setter.apply(row, run));
      }
    }
  }
}
