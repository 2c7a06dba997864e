package dev.plumline.decode;

import dev.plumline.change.Event;
import dev.plumline.change.JobFailure;
import dev.plumline.change.Origin;
import dev.plumline.config.TableSpec;
import dev.plumline.config.TableSpec.UnknownFields;
import dev.plumline.message.BadRecordException;
import dev.plumline.message.Rejects;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;

/**
 * What one table has seen in all, and what of that has yet to go into a tally. It also warns of, or
 * refuses, the values of a record that do not reach the table.
 */
final class DecodeCounts {
  private static final int MOST_WARNINGS = 100;

  private final Set<String> warned = new HashSet<>();
  private final List<String> warnings = new ArrayList<>();
  private final String id;
  private final TableSpec entry;
  private long talliedRecords;
  private long talliedDropped;

  long records;
  long dropped;

  DecodeCounts(String id, TableSpec entry) {
    this.id = id;
    this.entry = entry;
  }

  /** Fields that have no column. */
  void unknown(List<String> fields, UnknownFields policy, Origin origin) throws BadRecordException {
    if (fields.isEmpty() || policy == UnknownFields.IGNORE) {
      return;
    }
    if (policy == UnknownFields.WARN) {
      dropped += fields.size();
      fields.forEach(field -> warn(field, name -> noColumn(name, "and is dropped")));
      return;
    }
    String reason = noColumn(fields.get(0), "in " + id);
    if (policy == UnknownFields.FAIL) {
      throw new JobFailure(origin + ": " + reason);
    }
    throw new BadRecordException(reason);
  }

  private static String noColumn(String field, String detail) {
    return "field %s has no column %s; add the column, or set unknown-fields: ignore"
        .formatted(Rejects.quoted(field), detail);
  }

  /** A column whose value is neither in the stream nor in the table's row. */
  void lost(String column) {
    dropped++;
    String result =
        entry.mode() == TableSpec.Mode.MERGE
            ? "a row whose key changed has the default"
            : "an appended row lacks it";
    warn(
        column,
        name ->
            "an unchanged value in column %s (TOAST, or not logged) is not in the stream, so %s. Have the source log whole rows"
                .formatted(name, result));
  }

  /** Warns once for each subject, and of a bounded number of subjects. */
  void warn(String subject, UnaryOperator<String> sentence) {
    if (warned.size() > MOST_WARNINGS) {
      return;
    }
    String kept = subject.length() > 200 ? subject.substring(0, 200) : subject;
    if (warned.add(kept)) {
      warnings.add(
          warned.size() > MOST_WARNINGS
              ? id + ": further fields are dropped and counted, but not named"
              : id + ": " + sentence.apply(subject));
    }
  }

  void takeInto(Map<String, Event.TableTally> tallies) {
    if (records > talliedRecords || !warnings.isEmpty()) {
      long fresh = records - talliedRecords;
      tallies.put(id, new Event.TableTally(fresh, dropped - talliedDropped, List.copyOf(warnings)));
      talliedRecords = records;
      talliedDropped = dropped;
      warnings.clear();
    }
  }
}
