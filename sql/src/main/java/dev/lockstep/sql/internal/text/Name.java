package dev.lockstep.sql.internal.text;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** The name of a table or view as it was typed. Without a schema, it is in the session's. */
public record Name(@Nullable Token schema, Token table) {
  public List<Token> tokens() {
    return schema == null
        ? List.of(table)
        : Lexer.compose("? . ?", List.of(schema), List.of(table));
  }

  @Override
  public String toString() {
    return (schema == null ? "" : schema.text() + ".") + table.text();
  }
}
