package dev.plumline.evolve;

import com.fasterxml.jackson.core.JsonPointer;
import dev.plumline.config.TableSpec;
import dev.plumline.evolve.TableFacts.Attribute;
import dev.plumline.ledger.DdlLog;
import dev.plumline.schema.Identifiers;
import dev.plumline.schema.Names;
import dev.plumline.schema.RowRules;
import dev.plumline.schema.SourceShape;
import dev.plumline.schema.SourceShape.Field;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The columns that a shape's fields go to under an entry's settings: those that the table has, and
 * names for the others by which {@link Names} finds them again.
 */
final class WantedColumns {
  /** A record may have so many fields that naming them all would take hours. */
  private static final int MOST_NAMED = 3 * Ddl.MOST_COLUMNS;

  /** Stands for the field of the mark column, which has none. */
  private static final String MARK = "$mark";

  private static final Set<String> SYSTEM_COLUMNS =
      Set.of("ctid", "xmin", "xmax", "cmin", "cmax", "tableoid", "gp_segment_id");

  /**
   * A column.
   *
   * @param field a field, a JSON Pointer or a {@code $name}
   * @param type null if nothing tells it yet
   * @param existing null if the table lacks it
   */
  record Wanted(
      String name,
      String field,
      @Nullable String type,
      boolean nullable,
      @Nullable Attribute existing) {}

  private final Fit fit;
  private final TableSpec entry;
  private final List<Attribute> existing;
  private final List<String> fieldNames;
  private final Set<Long> marks;

  /** Those of the existing columns, and then of the new ones. */
  private final List<String> names;

  private final Set<String> renamed = new HashSet<>();
  private final Set<String> taken = new HashSet<>();
  private final Map<String, Wanted> byField = new HashMap<>();
  private final List<Wanted> all = new ArrayList<>();

  WantedColumns(Fit fit, List<Attribute> existing) {
    this.fit = fit;
    this.existing = existing;
    entry = fit.entry();
    names = new ArrayList<>(existing.stream().map(Attribute::name).toList());
    fieldNames = fit.shape().fields().stream().map(Field::name).toList();
    marks = fieldNames.stream().map(DdlLog::mark).collect(Collectors.toSet());

    List<Wanted> mapped = new ArrayList<>();
    entry.fields().forEach((column, source) -> mapped(column, source).ifPresent(mapped::add));
    // A spelling that is a name as it stands chooses first: name before NAME.
    fit.shape().fields().stream()
        .filter(this::getsOwnColumn)
        .sorted(Comparator.comparing(field -> !isOwnName(field.name())))
        .forEach(field -> own(field).ifPresent(column -> byField.put(field.name(), column)));

    Set<Wanted> ordered = new LinkedHashSet<>();
    for (String field : fieldNames) {
      Optional.ofNullable(byField.get(field)).ifPresent(ordered::add);
      mapped.stream().filter(column -> column.field().equals(field)).forEach(ordered::add);
    }
    ordered.addAll(mapped);
    ordered.stream().filter(this::isListed).forEach(all::add);
    String mark = entry.markColumn();
    if (mark != null) {
      mapped(mark, MARK).ifPresent(all::add);
    }
  }

  /** In the source's order. Those of {@code set} are not among them. */
  List<Wanted> all() {
    return all;
  }

  /** The column that a name in the job file, or a key's field, stands for. */
  Optional<Wanted> find(String name) {
    int column = Names.indexOf(all.stream().map(Wanted::name).toList(), name);
    int field = Names.indexOf(all.stream().map(Wanted::field).toList(), name);
    return column < 0 && field < 0
        ? Optional.empty()
        : Optional.of(all.get(column >= 0 ? column : field));
  }

  /** Whether a column would be filled from a field, if the source had one for it. */
  boolean readsField(Attribute column) {
    String source = valueOf(entry.fields(), column.name());
    return !column.generated()
        && !isMark(column.name())
        && valueOf(entry.set(), column.name()) == null
        && (source == null || !source.matches("(?s)[$/].*"))
        && (entry.columns().isEmpty() || isAmong(entry.columns(), column.name()));
  }

  /** A name for a column that the job file names and the table lacks; empty if it has it. */
  Optional<String> lacking(String column) {
    return Names.indexOf(names, column) >= 0 ? Optional.empty() : Optional.of(newName(column));
  }

  private boolean isOwnName(String field) {
    int place = Names.indexOf(names, field);
    return field.equals(place >= 0 ? names.get(place) : Identifiers.of(field).get(0));
  }

  /** A field that the entry renames, or that only marks a delete, does not. */
  private boolean getsOwnColumn(Field field) {
    String name = field.name();
    boolean used = renamed.contains(name) || isAmong(entry.deleteWhen().keySet(), name);
    boolean named =
        Names.indexOf(names, name) >= 0
            || isAmong(entry.key(), name)
            || isAmong(entry.columns(), name);
    return (named || !used)
        && !isMark(name)
        && valueOf(entry.fields(), name) == null
        && valueOf(entry.set(), name) == null;
  }

  /** The name of the field of which an entry of {@code fields} takes all, if the shape has it. */
  private @Nullable String wholeField(String source) {
    String name = source;
    if (source.startsWith("/")) {
      JsonPointer pointer = JsonPointer.compile(source);
      name = pointer.tail().matches() ? pointer.getMatchingProperty() : null;
    }
    int place = name == null || source.startsWith("$") ? -1 : Names.indexOf(fieldNames, name);
    return place < 0 ? null : fieldNames.get(place);
  }

  private Optional<Wanted> mapped(String column, String source) {
    int place = Names.indexOf(names, column);
    String whole = wholeField(source);
    Field field;
    if (whole != null) {
      renamed.add(whole);
      field = fit.shape().fields().get(fieldNames.indexOf(whole));
    } else if (source.startsWith("$")) {
      String type =
          source.equals("$source-time") || source.equals(MARK)
              ? "timestamp with time zone"
              : Widening.TEXT;
      field = new Field(source, place >= 0 ? null : type, false);
    } else if (fit.pointed().containsKey(source)) {
      field = fit.pointed().get(source);
    } else {
      return Optional.empty();
    }
    return Optional.of(wanted(field, place >= 0 ? names.get(place) : newName(column)));
  }

  private Optional<Wanted> own(Field field) {
    int place = Names.indexOf(names, field.name());
    boolean found =
        place >= 0
            && place < existing.size()
            && !taken.contains(names.get(place))
            && !isAnothers(existing.get(place), field.name());
    if (!found && names.size() >= MOST_NAMED && !isAmong(entry.key(), field.name())) {
      return Optional.empty();
    }
    return Optional.of(wanted(field, found ? names.get(place) : newName(field.name())));
  }

  /**
   * Whether the column was made for another spelling that may still come. One record's values do
   * not tell what else the source has, but a key is never split over two columns.
   */
  private boolean isAnothers(Attribute column, String field) {
    Long madeFor = column.madeFor();
    if (madeFor == null || madeFor == DdlLog.mark(field)) {
      return false;
    }
    boolean key = column.primary() || isAmong(entry.key(), column.name());
    return marks.contains(madeFor) || (fit.shape().origin() == SourceShape.Origin.VALUES && !key);
  }

  private Wanted wanted(Field field, String name) {
    taken.add(name);
    int place = names.indexOf(name);
    Attribute attribute = place < existing.size() ? existing.get(place) : null;
    return new Wanted(name, field.name(), field.type(), field.nullable(), attribute);
  }

  private String newName(String spelling) {
    List<String> choices = Identifiers.of(spelling);
    String name =
        choices.stream()
            .filter(choice -> !SYSTEM_COLUMNS.contains(choice) && !RowRules.isHidden(choice))
            .filter(choice -> !names.contains(choice))
            .findFirst()
            .orElse(choices.get(choices.size() - 1));
    if (!names.contains(name)) {
      names.add(name);
    }
    return name;
  }

  private boolean isMark(String name) {
    return entry.markColumn() != null && isAmong(List.of(entry.markColumn()), name);
  }

  private boolean isListed(Wanted column) {
    return entry.columns().isEmpty() || isAmong(entry.columns(), column.name());
  }

  private static boolean isAmong(Collection<String> written, String name) {
    return written.stream().anyMatch(each -> Names.indexOf(List.of(name), each) == 0);
  }

  private static @Nullable String valueOf(Map<String, String> byColumn, String column) {
    return byColumn.entrySet().stream()
        .filter(each -> isAmong(List.of(each.getKey()), column))
        .map(Map.Entry::getValue)
        .findFirst()
        .orElse(null);
  }
}
