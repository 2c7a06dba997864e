package dev.plumline.format.parquet;

import java.util.ArrayList;
import java.util.List;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.schema.GroupType;
import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.ListLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.MapKeyValueTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.MapLogicalTypeAnnotation;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.Type;
import org.apache.parquet.schema.Type.Repetition;

/**
 * A field as its writer meant it, whichever of the layouts for lists and maps it chose.
 *
 * @param definition the level below which it is null. The members of a list or map have the next
 * @param repetition the level at which a list or map gets another member
 * @param children a struct's fields, a list's element, or a map's key and value
 * @param columns the leaves at and below it
 */
record ParquetField(
    String name,
    Kind kind,
    boolean optional,
    int definition,
    int repetition,
    List<ParquetField> children,
    List<ColumnDescriptor> columns) {
  enum Kind {
    LEAF,
    STRUCT,
    LIST,
    MAP
  }

  /** The way to a field from the root, with the levels that it adds up to. */
  private record Path(List<String> names, int definition, int repetition) {
    Path into(Type type) {
      List<String> longer = new ArrayList<>(names);
      longer.add(type.getName());
      return new Path(
          longer,
          definition + (type.isRepetition(Repetition.REQUIRED) ? 0 : 1),
          repetition + (type.isRepetition(Repetition.REPEATED) ? 1 : 0));
    }
  }

  static ParquetField rowOf(MessageType schema) {
    return struct(schema, new Path(List.of(), 0, 0));
  }

  private static ParquetField of(Type type, Path parent) {
    Path path = parent.into(type);
    ParquetField value = value(type, path);
    return type.isRepetition(Repetition.REPEATED)
        ? group(type, Kind.LIST, parent, List.of(value))
        : value;
  }

  /** One occurrence of a field. */
  private static ParquetField value(Type type, Path path) {
    if (type.isPrimitive()) {
      String[] names = path.names.toArray(String[]::new);
      ColumnDescriptor column =
          new ColumnDescriptor(names, type.asPrimitiveType(), path.repetition, path.definition);
      boolean optional = type.isRepetition(Repetition.OPTIONAL);
      return new ParquetField(
          type.getName(), Kind.LEAF, optional, path.definition, 0, List.of(), List.of(column));
    }
    GroupType group = type.asGroupType();
    Type member = group.getType(0);
    if (group.getFieldCount() > 1 || !member.isRepetition(Repetition.REPEATED)) {
      return struct(group, path);
    }
    LogicalTypeAnnotation meaning = type.getLogicalTypeAnnotation();
    Path inner = path.into(member);
    int width = member.isPrimitive() ? 0 : member.asGroupType().getFieldCount();
    boolean map =
        meaning instanceof MapLogicalTypeAnnotation || meaning instanceof MapKeyValueTypeAnnotation;
    if (map && width == 2) {
      return group(type, Kind.MAP, path, fields(member.asGroupType(), inner));
    }
    if (!map && !(meaning instanceof ListLogicalTypeAnnotation)) {
      return struct(group, path);
    }
    // In the old layouts the repeated field is the element itself, and does not wrap it.
    boolean wraps =
        width == 1
            && !member.asGroupType().getType(0).isRepetition(Repetition.REPEATED)
            && !member.getName().equals("array")
            && !member.getName().equals(type.getName() + "_tuple");
    List<ParquetField> element =
        wraps ? fields(member.asGroupType(), inner) : List.of(value(member, inner));
    return group(type, Kind.LIST, path, element);
  }

  private static ParquetField struct(GroupType type, Path path) {
    return group(type, Kind.STRUCT, path, fields(type, path));
  }

  private static List<ParquetField> fields(GroupType type, Path path) {
    return type.getFields().stream().map(field -> of(field, path)).toList();
  }

  private static ParquetField group(Type type, Kind kind, Path path, List<ParquetField> children) {
    return new ParquetField(
        type.getName(),
        kind,
        type.isRepetition(Repetition.OPTIONAL),
        path.definition,
        path.repetition + 1,
        children,
        children.stream().flatMap(child -> child.columns.stream()).toList());
  }
}
