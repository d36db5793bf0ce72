package dev.lockstep.table.internal.parquet;

import dev.lockstep.table.internal.schema.ColumnTypes;
import dev.lockstep.table.internal.schema.Field;
import dev.lockstep.table.internal.schema.FieldCatalog;
import dev.lockstep.table.internal.schema.Schema;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.stream.Stream;
import org.apache.flink.table.types.logical.ArrayType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.schema.GroupType;
import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.PrimitiveType;
import org.apache.parquet.schema.Type;
import org.apache.parquet.schema.Types;

/**
 * A field as a file nests it. The shape follows from the field's type and from whether it is
 * required, so a reader knows it before it opens a file. Only keys and the tombstone mark are
 * required: a tombstone has nulls elsewhere, and NOT NULL may be lifted later.
 *
 * @param path from the file's root to this field
 * @param definition the definition level at which this field has a value
 * @param repetition the repetition level of the lists and maps around it
 */
record ColumnShape(
    int id,
    List<String> path,
    LogicalType type,
    boolean required,
    int definition,
    int repetition,
    List<ColumnShape> children) {
  private static final String LIST = "list";
  private static final String KEY_VALUE = "key_value";

  static ColumnShape of(Schema schema, Field field) {
    boolean required = field.equals(FieldCatalog.TOMBSTONE) || schema.key().contains(field.id());
    Iterator<Integer> ids =
        Stream.concat(Stream.of(field.id()), field.nestedIds().stream()).iterator();
    return of(ids, List.of(field.physicalName()), field.type(), required, 0, 0);
  }

  private static ColumnShape of(
      Iterator<Integer> ids,
      List<String> path,
      LogicalType type,
      boolean required,
      int outerDefinition,
      int repetition) {
    int id = ids.next();
    int definition = required ? outerDefinition : outerDefinition + 1;
    List<LogicalType> types = ColumnTypes.children(type);
    List<ColumnShape> children = new ArrayList<>();
    if (type instanceof RowType row) {
      for (RowType.RowField field : row.getFields()) {
        children.add(
            of(ids, extend(path, field.getName()), field.getType(), false, definition, repetition));
      }
    } else if (type instanceof ArrayType) {
      children.add(
          of(
              ids,
              extend(path, LIST, "element"),
              types.get(0),
              false,
              definition + 1,
              repetition + 1));
    } else if (!types.isEmpty()) {
      children.add(
          of(
              ids,
              extend(path, KEY_VALUE, "key"),
              types.get(0),
              true,
              definition + 1,
              repetition + 1));
      children.add(
          of(
              ids,
              extend(path, KEY_VALUE, "value"),
              types.get(1),
              false,
              definition + 1,
              repetition + 1));
    }
    return new ColumnShape(id, path, type, required, definition, repetition, children);
  }

  boolean isLeaf() {
    return children.isEmpty();
  }

  Type.Repetition presence() {
    return required ? Type.Repetition.REQUIRED : Type.Repetition.OPTIONAL;
  }

  Type toParquet() {
    String name = path.get(path.size() - 1);
    if (isLeaf()) {
      return ParquetScalars.typeOf(type, presence()).id(id).named(name);
    }
    Type[] inner = children.stream().map(ColumnShape::toParquet).toArray(Type[]::new);
    Types.GroupBuilder<GroupType> group = Types.buildGroup(presence()).id(id);
    return switch (type.getTypeRoot()) {
      case ROW -> group.addFields(inner).named(name);
      case ARRAY ->
          group
              .as(LogicalTypeAnnotation.listType())
              .addField(Types.repeatedGroup().addFields(inner).named(LIST))
              .named(name);
      default ->
          group
              .as(LogicalTypeAnnotation.mapType())
              .addField(Types.repeatedGroup().addFields(inner).named(KEY_VALUE))
              .named(name);
    };
  }

  /** Describes a leaf whose values are of the given physical type. */
  ColumnDescriptor descriptor(PrimitiveType stored) {
    return new ColumnDescriptor(path.toArray(String[]::new), stored, repetition, definition);
  }

  private static List<String> extend(List<String> path, String... more) {
    return Stream.concat(path.stream(), Stream.of(more)).toList();
  }
}
