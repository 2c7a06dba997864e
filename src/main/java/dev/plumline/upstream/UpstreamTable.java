package dev.plumline.upstream;

import dev.plumline.schema.SourceShape;
import dev.plumline.schema.SourceTable;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A table of {@code upstream}, and the SQL that reads it.
 *
 * @param name as the catalog spells it
 * @param from what follows {@code FROM} to read its own rows and its partitions'
 * @param selected for each field, the expression that gives its values in the field's type
 * @param stamp an expression that tells a row from an equal one that came before it, if there is
 *     one
 */
public record UpstreamTable(
    SourceTable name,
    SourceShape shape,
    String from,
    List<String> selected,
    @Nullable String stamp) {
  /** A field, and the expression that reads it. */
  record Selected(SourceShape.Field field, String sql) {}

  static UpstreamTable of(SourceTable name, List<Selected> columns, List<String> key, String from) {
    List<SourceShape.Field> fields = columns.stream().map(Selected::field).toList();
    return new UpstreamTable(
        name,
        new SourceShape(SourceShape.Origin.UPSTREAM, fields, List.copyOf(key)),
        from,
        columns.stream().map(Selected::sql).toList(),
        null);
  }

  UpstreamTable stampedBy(String expression) {
    return new UpstreamTable(name, shape, from, selected, expression);
  }
}
