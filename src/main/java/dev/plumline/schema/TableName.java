package dev.plumline.schema;

import static java.util.stream.Collectors.joining;

import dev.plumline.config.JobSpec;
import dev.plumline.db.Sql;
import java.io.Serializable;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A table's schema and name, exactly as they are spelt. */
public record TableName(String schema, String name) implements Serializable {
  private static final Pattern PLAIN = Pattern.compile("[a-z_][a-z0-9_]*");
  private static final Set<String> SYSTEM_SCHEMAS =
      Set.of("information_schema", "gp_toolkit", "gpexpand");

  /**
   * The name that people, the work schema and savepoints know it by: qualified, and quoted only
   * where it must be.
   */
  public String id() {
    return Stream.of(schema, name)
        .map(part -> PLAIN.matcher(part).matches() ? part : Sql.identifier(part))
        .collect(joining("."));
  }

  public String sql() {
    return Sql.qualified(schema, name);
  }

  /** Whether it is in the job's work schema, or in one of the database's own. */
  public boolean isReserved(JobSpec job) {
    return schema.equals(job.target().workSchema())
        || schema.startsWith("pg_")
        || SYSTEM_SCHEMAS.contains(schema);
  }

  boolean equalsIgnoreCase(TableName other) {
    return schema.equalsIgnoreCase(other.schema) && name.equalsIgnoreCase(other.name);
  }
}
