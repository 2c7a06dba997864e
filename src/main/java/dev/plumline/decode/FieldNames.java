package dev.plumline.decode;

import dev.plumline.schema.Column;
import dev.plumline.schema.Names;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/**
 * The names that mean something to one table, each with a number: its input. The table's columns
 * come first, whether they are written or not, and then the fields that options name.
 */
final class FieldNames {
  private static final int MOST_REMEMBERED = 4096;
  private static final int LONGEST_REMEMBERED = 256;

  /**
   * The inputs that a field of this name feeds, and for each whether the name is exactly its own.
   */
  record Inputs(int[] numbers, boolean[] exact) {}

  private final List<Column> columns;
  private final List<String> inputs = new ArrayList<>();
  private final Map<String, Inputs> matches = new HashMap<>();
  private final String[] lastFields;
  private final Inputs[] lastMatches;

  FieldNames(List<Column> columns) {
    this.columns = columns;
    lastFields = new String[columns.size()];
    lastMatches = new Inputs[columns.size()];
    columns.forEach(column -> inputs.add(column.name()));
  }

  int size() {
    return inputs.size();
  }

  String name(int input) {
    return inputs.get(input);
  }

  /** The field that has a column's own name. */
  Selector.Field of(Column column) {
    return new Selector.Field(columns.indexOf(column), column.name());
  }

  /** The input of a name in the job file. All are asked for before the first {@link #match}. */
  int option(String name) {
    if (!inputs.contains(name)) {
      inputs.add(name);
    }
    return inputs.indexOf(name);
  }

  /** As {@link #match(String)}, but quicker where a row has its fields in the last one's order. */
  @SuppressWarnings("ReferenceEquality") // A format gives one instance for each name that it knows.
  Inputs match(String field, int place) {
    if (place >= lastFields.length || field.length() > LONGEST_REMEMBERED) {
      return match(field);
    }
    if (lastFields[place] != field) {
      lastFields[place] = field;
      lastMatches[place] = match(field);
    }
    return lastMatches[place];
  }

  Inputs match(String field) {
    Inputs match = matches.get(field);
    if (match == null) {
      match = find(field);
      if (matches.size() == MOST_REMEMBERED) {
        matches.clear();
      }
      if (field.length() <= LONGEST_REMEMBERED) {
        matches.put(field, match);
      }
    }
    return match;
  }

  private Inputs find(String field) {
    boolean isOption = inputs.lastIndexOf(field) >= columns.size();
    Predicate<String> same =
        isOption ? field::equals : name -> name.strip().equalsIgnoreCase(field.strip());
    IntStream options =
        IntStream.range(columns.size(), inputs.size()).filter(i -> same.test(inputs.get(i)));
    int[] fed =
        IntStream.concat(IntStream.of(Names.find(columns, field)), options)
            .filter(input -> input >= 0)
            .toArray();
    boolean[] exact = new boolean[fed.length];
    for (int i = 0; i < fed.length; i++) {
      exact[i] = inputs.get(fed[i]).equals(field);
    }
    return new Inputs(fed, exact);
  }
}
