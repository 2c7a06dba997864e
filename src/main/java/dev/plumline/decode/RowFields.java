package dev.plumline.decode;

import static java.util.Objects.requireNonNull;

import dev.plumline.decode.FieldNames.Inputs;
import dev.plumline.message.BadRecordException;
import dev.plumline.message.JsonValue;
import dev.plumline.message.Rejects;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The fields of one row at a time, found by the inputs of one table. */
final class RowFields {

  private final FieldNames names;
  private final @Nullable JsonValue[] found;
  private final boolean[] exact;

  private final List<String> unknown = new ArrayList<>();
  private final List<String> unknownValues = new ArrayList<>();
  private boolean bare;

  RowFields(FieldNames names) {
    this.names = names;
    found = new JsonValue[names.size()];
    exact = new boolean[names.size()];
  }

  @Nullable JsonValue get(int input) {
    return found[input];
  }

  /** The fields that feed no input. */
  List<String> unknown() {
    return unknown;
  }

  /** Those of them that are not null. */
  List<String> unknownValues() {
    return unknownValues;
  }

  private void addUnknown(JsonValue field) {
    unknown.add(field.name);
    if (!field.isNull()) {
      unknownValues.add(field.name);
    }
  }

  /** Turns to another row, or to none. */
  void over(@Nullable JsonValue object) throws BadRecordException {
    Arrays.fill(found, null);
    unknown.clear();
    unknownValues.clear();
    bare = false;
    JsonValue first = object == null ? null : object.children();
    boolean contested = false;

    int place = 0;
    for (JsonValue field = first; field != null; field = field.next) {
      Inputs match = names.match(field.name, place++);
      if (match.numbers().length == 0) {
        addUnknown(field);
      }
      for (int i = 0; i < match.numbers().length; i++) {
        int input = match.numbers()[i];
        contested |= found[input] != null;
        if (found[input] == null || (match.exact()[i] && !exact[input])) {
          found[input] = field;
          exact[input] = match.exact()[i];
        }
      }
    }
    if (contested) {
      settle(first);
    }
    for (JsonValue field = object == null ? null : object.added;
        field != null;
        field = field.next) {
      for (int input : names.match(field.name).numbers()) {
        found[input] = found[input] == null ? field : found[input];
      }
    }
  }

  /** Turns to a row that has one value and nothing else, wherever its field would be. */
  void overKey(Selector.Field field, JsonValue value) throws BadRecordException {
    over(null);
    found[field.input()] = value;
    bare = true;
  }

  /** Whether {@link #get} gives the value itself, and not a field that holds it. */
  boolean bare() {
    return bare;
  }

  /** A field that lost to an exact match is unknown. Between equals there is no choosing. */
  private void settle(@Nullable JsonValue first) throws BadRecordException {
    for (JsonValue field = first; field != null; field = field.next) {
      int[] inputs = names.match(field.name).numbers();
      int lost = 0;
      for (int input : inputs) {
        JsonValue winner = requireNonNull(found[input]);
        if (winner == field) {
          continue;
        }
        if (winner.name.equals(field.name)) {
          throw Rejects.repeated(field.name);
        }
        if (!exact[input]) {
          throw new BadRecordException(
              "fields %s and %s match the same name; spell one of them exactly"
                  .formatted(Rejects.quoted(winner.name), Rejects.quoted(field.name)));
        }
        lost++;
      }
      if (lost > 0 && lost == inputs.length) {
        addUnknown(field);
      }
    }
  }
}
