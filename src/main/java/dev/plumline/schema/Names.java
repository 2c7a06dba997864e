package dev.plumline.schema;

import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The one rule by which a name in a record or a job file finds its column. */
public final class Names {
  private Names() {}

  public static int find(List<Column> columns, String name) {
    return indexOf(columns.stream().map(Column::name).toList(), name);
  }

  /**
   * The place of the name that a job would have given this spelling, else of the only match that
   * ignores case and surrounding spaces, else -1.
   */
  public static int indexOf(List<String> names, String name) {
    // The choice that is most a spelling's own is made last, and so is looked for first.
    List<String> choices = Identifiers.of(name);
    for (int choice = choices.size() - 1; choice >= 0; choice--) {
      int place = names.indexOf(choices.get(choice));
      if (place >= 0) {
        return place;
      }
    }
    int loose = -1;
    int matches = 0;
    for (int place = 0; place < names.size(); place++) {
      String candidate = names.get(place);
      if (candidate.equals(name)) {
        return place;
      }
      if (candidate.strip().equalsIgnoreCase(name.strip())) {
        loose = place;
        matches++;
      }
    }
    return matches == 1 ? loose : -1;
  }

  /** The column of a name, or the one to which {@code fields} gives the field of that name. */
  public static Optional<Column> filledBy(
      List<Column> columns, Map<String, String> fields, String name) {
    int place = find(columns, name);
    return place >= 0
        ? Optional.of(columns.get(place))
        : columns.stream().filter(each -> name.equals(fields.get(each.name()))).findFirst();
  }
}
