package dev.plumline.decode;

import dev.plumline.change.JobFailure;
import dev.plumline.change.Origin;
import dev.plumline.config.TableSpec.UnknownFields;
import dev.plumline.message.BadRecordException;
import dev.plumline.message.Rejects;
import dev.plumline.schema.Feed;
import java.util.List;

/** Counts, warns of or refuses the values of a record that do not reach its table. */
record DroppedFields(Feed table, DecodeCounts counts) {

  /** Fields that have no column. */
  void unknown(List<String> fields, Origin origin) throws BadRecordException {
    UnknownFields policy = table.spec().unknownFields();
    if (fields.isEmpty() || policy == UnknownFields.IGNORE) {
      return;
    }
    if (policy == UnknownFields.WARN) {
      counts.dropped += fields.size();
      fields.forEach(name -> counts.warn(name, DroppedFields::unknownWarning));
      return;
    }
    String reason =
        "field %s has no column in %s; add the column, or set unknown-fields: ignore"
            .formatted(Rejects.quoted(fields.get(0)), table.id());
    if (policy == UnknownFields.FAIL) {
      throw new JobFailure(origin + ": " + reason);
    }
    throw new BadRecordException(reason);
  }

  /** Columns whose values are neither in the stream nor in the table's row. */
  void lost(List<String> columns) {
    for (int i = 0; i < columns.size(); i++) {
      counts.dropped++;
      counts.warn(columns.get(i), this::lostWarning);
    }
  }

  private static String unknownWarning(String field) {
    return "field %s has no column and is dropped; add the column, or set unknown-fields: ignore"
        .formatted(Rejects.quoted(field));
  }

  private String lostWarning(String column) {
    return "an unchanged value in column %s (TOAST, or not logged) is not in the stream, so %s. Have the source log whole rows"
        .formatted(
            column,
            table.target().merges()
                ? "a row whose key changed has the default"
                : "an appended row lacks it");
  }
}
