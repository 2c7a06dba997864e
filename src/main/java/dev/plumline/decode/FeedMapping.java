package dev.plumline.decode;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.plumline.config.SetupException;
import dev.plumline.config.SourceSpec;
import dev.plumline.config.TableSpec;
import dev.plumline.decode.Selector.Fact;
import dev.plumline.decode.Selector.Field;
import dev.plumline.format.InputFile;
import dev.plumline.format.SourceFormat;
import dev.plumline.format.SourceFormat.Trait;
import dev.plumline.format.TargetColumn;
import dev.plumline.schema.Column;
import dev.plumline.schema.Feed;
import dev.plumline.schema.Names;
import dev.plumline.schema.Plan;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * One table's field options, resolved. Making it throws {@link SetupException} if they cannot work.
 */
public final class FeedMapping {

  /** One entry of {@code delete-when}. */
  record Condition(Field field, byte[] text) {}

  private static final Set<String> TEXTS = Set.of("text", "varchar", "bpchar");

  final FieldNames names;

  /** By place in the target's columns. */
  final ColumnMapping[] columns;

  final ColumnMapping[] key;
  final boolean byLogPosition;

  final List<OrderValue> order = new ArrayList<>();
  final List<Condition> deleteWhen = new ArrayList<>();

  /** The names that fields without names take, in order. */
  final List<String> positions;

  private final Feed feed;
  private final Plan plan;
  private final SourceSpec source;
  private final SourceFormat format;

  public FeedMapping(Plan plan, Feed feed) {
    this.plan = plan;
    this.feed = feed;
    source = plan.job().source();
    format = Formats.of(source);

    names = new FieldNames(feed.target().table().columns());
    columns = feed.target().tableColumns().stream().map(this::mapped).toArray(ColumnMapping[]::new);
    key = feed.target().key().stream().map(place -> columns[place]).toArray(ColumnMapping[]::new);
    // A field that would feed a column which is not written is still not unknown.
    feed.target().table().columns().forEach(this::selector);
    byLogPosition = feed.spec().byLogPosition();
    if (!byLogPosition) {
      feed.spec().orderBy().forEach(name -> order.add(order(name)));
    }
    feed.spec().deleteWhen().forEach((name, text) -> deleteWhen.add(condition(name, text)));
    positions = positions();
    if (positional()) {
      checkPositions();
    }
  }

  /** Throws {@link SetupException} for a field option that cannot work. */
  public static void check(Plan plan, Feed feed) {
    var unused = new FeedMapping(plan, feed);
  }

  private ColumnMapping mapped(Column column) {
    return new ColumnMapping(
        column.name(),
        feed.target().columns().indexOf(column),
        new TargetColumn(column.type(), plan.converter(feed, column)),
        selector(column),
        source.timeZone(),
        format.has(Trait.CSV),
        format.has(Trait.CDC));
  }

  /** Has its converters refuse the values that they would round or cut, or take them again. */
  void setExact(boolean exact) {
    Stream.of(columns)
        .forEach(
            column ->
                column.target().converter().setExact(exact && column.selector() instanceof Field));
    for (OrderValue each : order) {
      if (each.column() != null && each.selector() instanceof Field) {
        each.column().target().converter().setExact(exact);
      }
    }
  }

  /** For each {@code order-by} value, the column that it is read as, if any. */
  public List<Optional<TargetColumn>> orderColumns() {
    return order.stream()
        .map(each -> Optional.ofNullable(each.column()).map(ColumnMapping::target))
        .toList();
  }

  /** The fields that fill the columns, for finding a file's header. */
  InputFile.Wanted wanted() {
    return new InputFile.Wanted(
        fieldNames(columns).stream().distinct().toList(), fieldNames(key), InputFile.Taker.KNOWN);
  }

  /** The fields that fill these columns, leaving out facts. */
  static List<Field> fields(ColumnMapping... columns) {
    return Stream.of(columns)
        .map(ColumnMapping::selector)
        .filter(Field.class::isInstance)
        .map(Field.class::cast)
        .toList();
  }

  private List<String> fieldNames(ColumnMapping... filled) {
    return fields(filled).stream().map(field -> names.name(field.input())).toList();
  }

  /**
   * Names the {@code order-by} values and how they compare; empty for source order. State that was
   * kept under another name cannot be restored.
   */
  public String orderFamily() {
    if (byLogPosition) {
      return TableSpec.LOG_POSITION + " of " + format.name();
    }
    return order.stream().map(OrderValue::family).collect(joining(", "));
  }

  /** Refuses a query of which every row would be rejected. */
  void checkQuery(List<String> result) {
    if (!positional()) {
      checkQueryNames(result);
    } else if (result.size() != positions.size()) {
      throw refusal(
          "the query gives %d columns, but %d are filled by position (%s); select as many, or list the columns to fill"
              .formatted(result.size(), positions.size(), String.join(", ", positions)));
    }
  }

  private void checkQueryNames(List<String> result) {
    BitSet given = new BitSet();
    result.forEach(name -> IntStream.of(names.match(name).numbers()).forEach(given::set));
    Predicate<Selector> lacking = each -> each instanceof Field field && !given.get(field.input());
    Optional<Selector> needed =
        Stream.concat(fields(key).stream(), order.stream().map(OrderValue::selector))
            .filter(lacking)
            .findFirst();
    if (needed.isPresent()) {
      throw refusal(
          "the query gives no column %s, which key or order-by needs; select it under that name"
              .formatted(needed.get().written()));
    }
    List<Field> fields = fields(columns);
    if (!fields.isEmpty() && fields.stream().allMatch(lacking)) {
      throw refusal(
          "none of the query's columns (%s) is one of the table's; rename them with AS, or set source.positional"
              .formatted(String.join(", ", result)));
    }
  }

  private Selector selector(Column column) {
    if (column.equals(feed.target().rules().mark())) {
      return new Selector.Mark(column.name());
    }
    String written = feed.fields().get(column.name());
    if (TableSpec.POSITION.equals(written) && !TEXTS.contains(column.type().name())) {
      throw refusal(
          "fields.%s: $position is text, and the column is %s; make it text"
              .formatted(column.name(), column.type().declared()));
    }
    return written == null ? names.of(column) : parse(written, "fields." + column.name());
  }

  private Selector parse(String written, String setting) {
    Selector selector = Selector.parse(written, names, feed.id() + ": " + setting);
    if (selector == Fact.POSITION && !format.has(Trait.LOG_POSITION)) {
      throw refusal(
          "%s: %s records have no log position; $origin says where a record was read"
              .formatted(setting, format.name()));
    }
    if ((selector == Fact.DATABASE || selector == Fact.SCHEMA || selector == Fact.TABLE)
        && !format.has(Trait.CDC)) {
      throw refusal(
          "%s: only CDC records have a %s; $topic is the topic or the file's name"
              .formatted(setting, written));
    }
    if (selector instanceof Field field && field.isNested() && format.has(Trait.CSV)) {
      throw refusal(
          "%s: %s points inside a field, but the source's rows are flat; name a field"
              .formatted(setting, written));
    }
    return selector;
  }

  /**
   * A name is a column's, or that of a field which {@code fields} gives to a column, or neither.
   */
  private OrderValue order(String name) {
    Optional<Column> column = Names.filledBy(feed.target().table().columns(), feed.fields(), name);
    Selector selector = column.map(this::selector).orElseGet(() -> parse(name, "order-by"));
    ColumnMapping typed = column.map(this::mapped).orElse(null);
    return new OrderValue(selector, typed, source.csv().decimalComma(), plan.bounded());
  }

  private Condition condition(String name, String text) {
    if (!(parse(name, "delete-when") instanceof Field field)) {
      throw refusal("delete-when: " + name + " is no field; name a field of the record");
    }
    return new Condition(field, text.getBytes(UTF_8));
  }

  private List<String> positions() {
    List<Column> all = feed.target().table().columns();
    // A listed column that has been dropped keeps its position.
    Function<String, Stream<String>> field =
        name ->
            Names.find(all, name) < 0
                ? Stream.of(name)
                : fieldNames(mapped(all.get(Names.find(all, name)))).stream();
    return feed.spec().columns().isEmpty()
        ? fieldNames(columns)
        : feed.spec().columns().stream().flatMap(field).toList();
  }

  private void checkPositions() {
    List<Integer> pick = source.csv().pick();
    if (!pick.isEmpty() && pick.size() != positions.size()) {
      throw refusal(
          "the source picks %d fields for %d columns; list one column for each field in columns"
              .formatted(pick.size(), positions.size()));
    }
    List<Selector> used = new ArrayList<>(order.stream().map(OrderValue::selector).toList());
    deleteWhen.forEach(condition -> used.add(condition.field()));
    for (Selector selector : used) {
      if (selector instanceof Field field
          && positions.stream().noneMatch(names.name(field.input())::equalsIgnoreCase)) {
        throw refusal(
            "the source's fields have no names, so %s must be one of columns"
                .formatted(field.written()));
      }
    }
  }

  private boolean positional() {
    return source.input().isQuery()
        ? source.input().positional()
        : format.has(Trait.CSV) && !source.csv().header();
  }

  private SetupException refusal(String message) {
    return new SetupException(feed.id() + ": " + message);
  }
}
