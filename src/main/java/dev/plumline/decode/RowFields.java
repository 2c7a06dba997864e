package dev.plumline.decode;

import static java.util.Objects.requireNonNull;

import dev.plumline.decode.FieldNames.Match;
import dev.plumline.message.BadRecordException;
import dev.plumline.message.JsonValue;
import dev.plumline.message.Rejects;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The fields of one row at a time, found by the inputs of one table. */
final class RowFields {
  /** PostgreSQL's limit on columns. Past it, fields are looked up rather than predicted. */
  private static final int MOST_PREDICTED = 1600;

  private final FieldNames names;
  private final @Nullable JsonValue[] found;
  private final boolean[] exact;
  private final List<Match> predicted = new ArrayList<>();
  private final List<String> unknown = new ArrayList<>();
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

  /** Turns to another row, or to none. */
  void over(@Nullable JsonValue object) throws BadRecordException {
    Arrays.fill(found, null);
    unknown.clear();
    bare = false;
    JsonValue first = object == null ? null : object.children();
    boolean contested = false;
    int position = 0;
    for (JsonValue field = first; field != null; field = field.next) {
      Match match = match(position++, field.name);
      if (match.inputs().length == 0) {
        unknown.add(field.name);
      }
      for (int i = 0; i < match.inputs().length; i++) {
        int input = match.inputs()[i];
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
  }

  /** Turns to a row that has one value and nothing else, wherever its field would be. */
  void overKey(Selector.Field field, JsonValue value) {
    Arrays.fill(found, null);
    unknown.clear();
    found[field.input()] = value;
    bare = true;
  }

  /** Whether {@link #get} gives the value itself, and not a field that holds it. */
  boolean bare() {
    return bare;
  }

  /** A field is usually where it was in the row before. */
  private Match match(int position, String name) {
    if (position < predicted.size()) {
      if (!predicted.get(position).name().equals(name)) {
        predicted.set(position, names.match(name));
      }
      return predicted.get(position);
    }
    Match match = names.match(name);
    if (position < MOST_PREDICTED) {
      predicted.add(match);
    }
    return match;
  }

  /** A field that lost to an exact match is unknown. Between equals there is no choosing. */
  private void settle(@Nullable JsonValue first) throws BadRecordException {
    for (JsonValue field = first; field != null; field = field.next) {
      int[] inputs = names.match(field.name).inputs();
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
        unknown.add(field.name);
      }
    }
  }
}
