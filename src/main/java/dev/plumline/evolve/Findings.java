package dev.plumline.evolve;

import com.fasterxml.jackson.core.JsonPointer;
import dev.plumline.config.JobSpec;
import dev.plumline.config.TableSpec;
import dev.plumline.decode.Sample;
import dev.plumline.evolve.Fit.Evidence;
import dev.plumline.message.BadRecordException;
import dev.plumline.message.Envelope.Op;
import dev.plumline.message.JsonValue;
import dev.plumline.schema.Names;
import dev.plumline.schema.SourceShape;
import dev.plumline.schema.SourceShape.Field;
import dev.plumline.schema.SourceShape.Origin;
import dev.plumline.schema.TableName;
import dev.plumline.value.Converter.JsonKind;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What is known of a source table's fields, each from the best that knows it: upstream's catalog,
 * else the message's description, else the values. It is pure.
 */
final class Findings {
  private final TableSpec entry;
  private final boolean hasUpstream;
  private final Map<String, Field> fields = new LinkedHashMap<>();
  private final Map<String, Field> pointed = new HashMap<>();
  private final Map<String, Evidence> evidence = new HashMap<>();

  /** The types that messages give, by field. */
  private final Map<String, String> told = new HashMap<>();

  /** Upstream's spelling of the fields that records spell in another case. */
  private final Map<String, String> spellings = new HashMap<>();

  private final List<String> upstreamNames;
  private final List<String> upstreamKey;
  private Origin origin;

  Findings(JobSpec job, TableSpec entry, @Nullable SourceShape upstream) {
    this.entry = entry;
    hasUpstream = job.upstream() != null;
    origin = upstream == null ? Origin.VALUES : Origin.UPSTREAM;
    if (upstream != null) {
      upstream.fields().forEach(field -> fields.put(field.name(), field));
    }
    upstreamKey = upstream == null ? List.of() : upstream.key();
    upstreamNames = List.copyOf(fields.keySet());
  }

  /** The entry's JSON Pointers that lead inside a field. */
  static List<String> pointers(TableSpec entry) {
    return entry.fields().values().stream()
        .filter(source -> source.startsWith("/") && source.indexOf('/', 1) > 0)
        .toList();
  }

  static @Nullable JsonValue at(JsonValue row, String pointer) throws BadRecordException {
    JsonPointer path = JsonPointer.compile(pointer);
    JsonValue value = row.children();
    while (value != null && !value.name.equalsIgnoreCase(path.getMatchingProperty())) {
      value = value.next;
    }
    for (JsonPointer rest = path.tail(); value != null && !rest.matches(); rest = rest.tail()) {
      value = value.step(rest);
    }
    return value;
  }

  /** The row, if its values are to be stored. A merged table takes only the key of a delete. */
  static @Nullable JsonValue writtenRow(TableSpec entry, Sample sample) {
    JsonValue row = sample.row();
    boolean keyOnly =
        sample.op() == Op.TOMBSTONE
            || (sample.op() == Op.DELETE && entry.mode() == TableSpec.Mode.MERGE);
    return row == null || keyOnly || !row.is(JsonKind.OBJECT) ? null : row;
  }

  /** Whether a row is sure to have every field of its source. */
  static boolean isWhole(Sample sample, boolean cdc) {
    return sample.dialect() == null || (cdc && sample.op() == Op.INSERT);
  }

  int width() {
    return fields.size();
  }

  /** Whether there is a field that upstream's catalog did not have. */
  boolean exceedUpstream() {
    return fields.size() > upstreamNames.size();
  }

  /**
   * Adds what a row tells.
   *
   * @param written whether its values are to be stored, which those of a merged delete are not
   * @param whole whether it has all of its source's fields
   */
  void add(Sample sample, boolean written, boolean whole) throws BadRecordException {
    SourceShape message = sample.description();
    if (origin == Origin.VALUES && (whole || message != null)) {
      origin = Origin.MESSAGE;
    }
    if (message != null) {
      describe(message);
    }
    JsonValue row = sample.row();
    if (row != null && row.is(JsonKind.OBJECT)) {
      observe(row, sample.dialect() != null, written, written ? null : keyFields(sample));
    } else if (row != null && entry.key().size() == 1) {
      add(
          fields,
          new Field(spelling(entry.key().get(0)), ValueTypes.of(row), false),
          Evidence.HINT);
    }
  }

  /** A deleted row may have stand-ins for all but its key. */
  private List<String> keyFields(Sample sample) throws BadRecordException {
    if (entry.key().isEmpty()) {
      return upstreamKey.isEmpty() ? sample.keyFields() : upstreamKey;
    }
    return entry.key().stream().map(entry::fieldOf).toList();
  }

  private void describe(SourceShape message) {
    learnSpellings(message.fields().stream().map(Field::name).toList());
    for (Field field : message.fields()) {
      String name = spelling(field.name());
      if (field.type() != null) {
        told.put(name, field.type());
      }
      // It may be less exact than what upstream said while it had the field.
      Evidence own = hasUpstream ? Evidence.HINT : Evidence.DESCRIPTION;
      add(fields, new Field(name, field.type(), field.nullable()), own);
    }
  }

  /**
   * Adds a row's fields.
   *
   * @param typed whether its values have JSON's kinds, where CSV has only text
   * @param only the fields to take, if not all
   */
  private void observe(JsonValue row, boolean typed, boolean written, @Nullable List<String> only)
      throws BadRecordException {
    Evidence own = typed && written && !hasUpstream ? Evidence.VALUE : Evidence.HINT;
    List<JsonValue> values = new ArrayList<>();
    for (JsonValue value = row.children(); value != null; value = value.next) {
      if (only == null || Names.indexOf(only, value.name) >= 0) {
        values.add(value);
      }
    }
    learnSpellings(values.stream().map(value -> value.name).toList());
    for (JsonValue value : values) {
      String type = typed ? ValueTypes.of(value) : Widening.TEXT;
      add(fields, new Field(spelling(value.name), type, written && value.isNull()), own);
    }
    for (String pointer : pointers(entry)) {
      JsonValue value = at(row, pointer);
      if (value != null) {
        add(pointed, new Field(pointer, ValueTypes.of(value), written && value.isNull()), own);
      }
    }
  }

  /** The first type stands, unless an equal witness calls for a wider one. */
  private void add(Map<String, Field> to, Field seen, Evidence own) {
    Field known = to.getOrDefault(seen.name(), seen);
    String type = known.type();
    if (type == null || !to.containsKey(seen.name())) {
      type = seen.type();
      evidence.put(seen.name(), own);
    } else if (seen.type() != null
        && evidence.get(seen.name()) == own
        && (own != Evidence.HINT || !told.containsKey(seen.name()))) {
      type = Widening.join(type, seen.type());
    }
    to.put(seen.name(), new Field(seen.name(), type, known.nullable() || seen.nullable()));
  }

  /** Whether a description gives the field's type. */
  boolean isDescribed(String field) {
    String name = spelling(field);
    return told.containsKey(name)
        || (fields.containsKey(name)
            && fields.get(name).type() != null
            && !evidence.containsKey(name));
  }

  /**
   * Notes a value that its column cannot hold.
   *
   * @param byValue the type that the value calls for, which counts only without a description
   */
  void outgrow(String field, @Nullable String byValue) {
    String name = spelling(field);
    Map<String, Field> in = pointed.containsKey(name) ? pointed : fields;
    Field known = in.get(name);
    if (known == null) {
      return;
    }
    String type = known.type();
    String message = told.get(name);
    if (type == null || !isDescribed(field)) {
      type = byValue;
    } else if (message != null && Widening.isLarger(type, Widening.join(type, message))) {
      // The source has been narrowed since the message was made.
      type = Widening.join(type, message);
    }
    in.put(name, new Field(name, type, known.nullable()));
    evidence.put(name, Evidence.MISFIT);
  }

  private void learnSpellings(List<String> names) {
    if (upstreamNames.isEmpty()) {
      return;
    }
    for (String name : names) {
      int place = fields.containsKey(name) ? -1 : Names.indexOf(upstreamNames, name);
      if (place >= 0 && !names.contains(upstreamNames.get(place))) {
        spellings.put(name, upstreamNames.get(place));
      }
    }
  }

  /** The name that a record's field has here. */
  String spelling(String field) {
    return spellings.getOrDefault(field, field);
  }

  Fit fit(TableName table, List<String> key, String cause) {
    SourceShape shape = new SourceShape(origin, List.copyOf(fields.values()), key);
    return new Fit(entry, table, shape, pointed, evidence, cause);
  }
}
