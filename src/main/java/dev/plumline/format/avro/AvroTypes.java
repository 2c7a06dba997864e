package dev.plumline.format.avro;

import static dev.plumline.schema.types.DeclaredType.NONE;

import dev.plumline.schema.SourceShape;
import dev.plumline.schema.types.TargetTypes;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/** The PostgreSQL types that an Avro schema's fields become. */
public final class AvroTypes {
  private AvroTypes() {}

  /** What a schema is, null aside. That is still a union if it has several other branches. */
  public static Schema withoutNull(Schema schema) {
    List<Schema> branches = branches(schema);
    return branches.size() == 1 ? branches.get(0) : schema;
  }

  private static List<Schema> branches(Schema schema) {
    List<Schema> all = schema.isUnion() ? schema.getTypes() : List.of(schema);
    return all.stream().filter(branch -> branch.getType() != Schema.Type.NULL).toList();
  }

  static @Nullable SourceShape shape(Schema schema) {
    Schema row = withoutNull(schema);
    if (row.getType() != Schema.Type.RECORD) {
      return null;
    }
    return SourceShape.ofMessage(
        row.getFields().stream()
            .map(
                field ->
                    new SourceShape.Field(
                        field.name(), typeOf(field.schema()), field.schema().isNullable()))
            .toList());
  }

  /** The one type that holds the values of every branch. */
  private static @Nullable String typeOf(Schema schema) {
    Set<String> types =
        branches(schema).stream().map(AvroTypes::single).collect(Collectors.toSet());
    if (types.size() <= 1) {
      return types.stream().findAny().orElse(null);
    }
    if (Set.of("integer", "bigint").containsAll(types)) {
      return "bigint";
    }
    if (Set.of("integer", "real", "double precision").containsAll(types)) {
      return "double precision";
    }
    if (types.stream()
        .allMatch(type -> type.matches("integer|bigint|real|double.*|numeric[^]]*"))) {
      return "numeric";
    }
    return types.stream().anyMatch(type -> type.matches("jsonb|.*]")) ? "jsonb" : "text";
  }

  private static String single(Schema schema) {
    return switch (Logical.of(schema)) {
      case DECIMAL ->
          TargetTypes.numeric(Logical.digits(schema, "precision"), Logical.digits(schema, "scale"));
      case BIG_DECIMAL -> "numeric";
      case UUID -> "uuid";
      case DATE -> "date";
      case TIME_MILLIS, TIME_MICROS -> TargetTypes.time(NONE, false);
      case TIMESTAMP_MILLIS, TIMESTAMP_MICROS, TIMESTAMP_NANOS -> TargetTypes.timestamp(NONE, true);
      case LOCAL_TIMESTAMP_MILLIS, LOCAL_TIMESTAMP_MICROS, LOCAL_TIMESTAMP_NANOS ->
          TargetTypes.timestamp(NONE, false);
      case DURATION -> "interval";
      case NONE ->
          switch (schema.getType()) {
            case BOOLEAN -> "boolean";
            case INT -> "integer";
            case LONG -> "bigint";
            case FLOAT -> "real";
            case DOUBLE -> "double precision";
            case STRING, ENUM -> "text";
            case BYTES, FIXED -> "bytea";
            case ARRAY -> array(typeOf(schema.getElementType()));
            default -> "jsonb";
          };
    };
  }

  /** Arrays of arrays need not be of one length, as PostgreSQL's must. */
  private static String array(@Nullable String element) {
    return element == null || element.matches("jsonb|.*]") ? "jsonb" : element + "[]";
  }
}
