package dev.lockstep.jobs.internal.database;

import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import dev.lockstep.table.TableName;
import java.util.List;
import java.util.Map;

/** What a database's catalog tells of changes to a table that its log does not show. */
@JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "of")
@JsonSubTypes({
  @JsonSubTypes.Type(value = Marks.Postgres.class, name = "postgres"),
  @JsonSubTypes.Type(value = Marks.MySql.class, name = "mysql")
})
public sealed interface Marks {
  /**
   * A PostgreSQL table.
   *
   * @param files by oid, the file of the table or of each partition, which a rewrite replaces
   * @param lastColumn the highest number that a column has had
   * @param columns by number
   * @param named the transaction that gave it its name
   * @param publication the identity of the catalog rows that publish it
   * @param unlogged how many rows were updated or deleted, if only its inserts are published
   */
  record Postgres(
      long oid,
      boolean partitioned,
      Map<Long, Long> files,
      int lastColumn,
      Map<Integer, Attribute> columns,
      long named,
      String publication,
      long unlogged)
      implements Marks {

    public Postgres withLastColumn(int number) {
      return new Postgres(oid, partitioned, files, number, columns, named, publication, unlogged);
    }
  }

  /**
   * A PostgreSQL column.
   *
   * @param altered the transaction that last changed its definition
   * @param spelling the enum labels and composite fields that its values are printed with
   */
  record Attribute(long altered, List<String> spelling) {}

  /**
   * A MySQL table.
   *
   * @param charset what a new column gets by default
   * @param cascades the foreign keys through which it changes with no row in the log
   */
  record MySql(String charset, List<Cascade> cascades) implements Marks {}

  /**
   * A foreign key with an action.
   *
   * @param updated the parent's columns whose update sets it off; empty if only a delete does
   */
  record Cascade(TableName parent, boolean onDelete, List<String> updated) {}
}
