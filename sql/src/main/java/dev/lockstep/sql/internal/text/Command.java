package dev.lockstep.sql.internal.text;

import java.util.List;
import java.util.Map;
import org.apache.flink.table.types.logical.LogicalType;
import org.jspecify.annotations.Nullable;

/** One statement. Queries and expressions are still tokens. */
public sealed interface Command {
  /** Whether its result may have rows. */
  default boolean givesRows() {
    return this instanceof Query
        || this instanceof Inquiry
        || this instanceof Explain
        || this instanceof Returning
        || (this instanceof Atomic block && block.body.stream().anyMatch(Command::givesRows));
  }

  /** A SELECT, or any other query. */
  record Query(List<Token> tokens) implements Command {}

  /** Describes how a query or a change would run. */
  record Explain(Command statement) implements Command {}

  /** Steers a block. It changes no table, and gives no rows. */
  sealed interface Procedural extends Command {}

  /** Rolls its transaction back unless a condition holds. */
  record Assert(List<Token> condition, @Nullable String message) implements Procedural {}

  /** Declares a variable, with its first value. */
  record Declare(Token name, LogicalType type, List<Token> value) implements Procedural {}

  /** Gives variables the columns of a query's only row, or nulls if it has none. */
  record Assign(List<Token> variables, List<Token> query) implements Procedural {}

  /** Passes some of the next statements by, unless a condition holds. An IF is made of these. */
  record SkipUnless(List<Token> condition, int statements) implements Procedural {}

  /** Fails with a SQLSTATE of the user's choice. */
  record Signal(String state, List<Token> message) implements Procedural {}

  /** {@code BEGIN ATOMIC … END}. */
  record Atomic(List<Command> body) implements Command {}

  /** Begins or ends an interactive transaction. */
  enum Control implements Command {
    BEGIN,
    COMMIT,
    ROLLBACK
  }

  /** Sets an option of the session. */
  record Set(String key, String value) implements Command {}

  /** Chooses the schema of names that have none. */
  record Use(Token schema) implements Command {}

  /** Writes rows of one table. */
  sealed interface Change extends Command {
    Name table();
  }

  /** Has either {@code rows} or a {@code query}. With no columns, it gives all. */
  record Insert(Name table, List<Token> columns, List<List<List<Token>>> rows, List<Token> query)
      implements Change {}

  /**
   * INSERT … ON CONFLICT. With no assignments, it leaves a row that exists alone.
   *
   * @param key the columns that were named as the conflict's target, if any
   */
  record Upsert(
      Insert insert,
      Token alias,
      List<Token> key,
      List<Assignment> assignments,
      List<Token> condition)
      implements Change {
    @Override
    public Name table() {
      return insert.table();
    }
  }

  /**
   * With no assignments, it is a DELETE.
   *
   * @param others the tables of its FROM or USING, if it has one
   */
  record Update(
      Name table,
      Token alias,
      List<Assignment> assignments,
      List<Token> others,
      List<Token> condition)
      implements Change {}

  /** A change that gives some {@code columns} of each row that it has changed. */
  record Returning(Change change, Token alias, List<Token> columns) implements Change {
    @Override
    public Name table() {
      return change.table();
    }
  }

  /** Its {@code source} is as in a FROM clause. */
  record Merge(
      Name table, Token alias, List<Token> source, List<Token> condition, List<Clause> clauses)
      implements Change {}

  /** Without a column, its place in the list says which it is for. */
  record Assignment(@Nullable Token column, List<Token> value) {}

  /** Which rows a clause of a MERGE is for. */
  enum Match {
    BOTH,
    ONLY_SOURCE,
    ONLY_TARGET
  }

  /** A WHEN. With no assignments and no star, it deletes. */
  record Clause(Match match, List<Token> condition, List<Assignment> assignments, boolean star) {}

  /** SHOW and DESCRIBE. */
  sealed interface Inquiry extends Command {}

  /** Lists the schemas. */
  record ShowSchemas() implements Inquiry {}

  /** Lists a schema's tables and views, or only its views. */
  record ShowTables(@Nullable Token schema, boolean onlyViews) implements Inquiry {}

  /** Lists the columns of a table or view. */
  record Describe(Name name) implements Inquiry {}

  /** DDL. Where it is {@code lenient}, IF EXISTS or IF NOT EXISTS was given. */
  sealed interface Definition extends Command {}

  /** CREATE SCHEMA. */
  record CreateSchema(Token name, boolean lenient) implements Definition {}

  /** DROP SCHEMA. */
  record DropSchema(Token name, boolean lenient, boolean cascade) implements Definition {}

  /** ALTER SCHEMA … RENAME TO. */
  record RenameSchema(Token name, Token to) implements Definition {}

  /** A column's definition. Its {@code fallback} is its DEFAULT, or empty. */
  record Column(Token name, LogicalType type, List<Token> fallback, @Nullable String comment) {}

  /** A CHECK constraint. */
  record Check(@Nullable Token name, List<Token> condition) {}

  /** What stands in a CREATE TABLE's parentheses. */
  record Elements(List<Column> columns, List<Token> key, List<Check> checks) {}

  /** With a {@code query}, it is a CREATE TABLE AS. */
  record CreateTable(
      Name name,
      boolean lenient,
      Elements elements,
      List<Token> partition,
      Map<String, String> options,
      @Nullable String comment,
      List<Token> query)
      implements Definition {}

  /** CREATE VIEW and ALTER VIEW … AS. */
  record CreateView(
      Name name, boolean lenient, boolean replaces, List<Token> columns, List<Token> query)
      implements Definition {}

  /** Its location is among the options. */
  record CreateExternal(
      Name name,
      boolean lenient,
      boolean replaces,
      List<Column> columns,
      Token format,
      Map<String, String> options)
      implements Definition {}

  /** DROP TABLE and DROP VIEW. */
  record Drop(Name name, boolean lenient, boolean view) implements Definition {}

  /** TRUNCATE TABLE. */
  record Truncate(Name name) implements Definition {}

  /** ALTER TABLE or ALTER VIEW … RENAME TO. */
  record Rename(Name name, Name to) implements Definition {}

  /** Any other ALTER TABLE. */
  sealed interface Alter extends Definition {
    Name name();
  }

  /** Adds columns and constraints. */
  record Add(Name name, Elements elements) implements Alter {}

  /** DROP COLUMN. */
  record DropColumn(Name name, Token column) implements Alter {}

  /** DROP CONSTRAINT. */
  record DropCheck(Name name, Token check) implements Alter {}

  /** RENAME COLUMN. */
  record RenameColumn(Name name, Token column, Token to) implements Alter {}

  /** Widens a column, or without a type lets it hold nulls. */
  record Retype(Name name, Token column, @Nullable LogicalType type) implements Alter {}

  /** Sets the table's options. */
  record SetOptions(Name name, Map<String, String> options) implements Alter {}
}
