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
import dev.plumline.schema.Converters;
import dev.plumline.schema.Feed;
import dev.plumline.schema.Names;
import dev.plumline.schema.Plan;
import dev.plumline.value.Converter;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One table's field options, resolved. Making it throws {@link SetupException} if they cannot work.
 */
public final class FeedMapping {
  /** One of the {@code order-by} values. It may be no column. */
  record Order(Selector selector, @Nullable ColumnMapping column) {}

  /** One entry of {@code delete-when}. */
  record Condition(Field field, byte[] text) {}

  final FieldNames names;

  /** By place in the target's columns. */
  final ColumnMapping[] mappings;

  final ColumnMapping[] key;
  final boolean byLogPosition;
  final boolean decimalComma;
  final List<Order> order = new ArrayList<>();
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
    decimalComma = source.csv().decimalComma();
    names = new FieldNames(feed.target().table().columns());
    mappings = feed.target().columns().stream().map(this::mapped).toArray(ColumnMapping[]::new);
    key = feed.target().key().stream().map(place -> mappings[place]).toArray(ColumnMapping[]::new);
    // A field that would feed a column which is not written is still not unknown.
    feed.target().table().columns().forEach(this::selector);
    byLogPosition = feed.spec().orderBy().contains(TableSpec.LOG_POSITION);
    if (!byLogPosition) {
      feed.spec().orderBy().forEach(name -> order.add(order(name)));
    }
    feed.spec().deleteWhen().forEach((name, text) -> deleteWhen.add(condition(name, text)));
    positions = positions();
    if (positional()) {
      checkPositions();
    }
  }

  private ColumnMapping mapped(Column column) {
    Converter converter = Converters.of(column.type(), plan.parseOptions(feed, column));
    return new ColumnMapping(
        column.name(),
        feed.target().columns().indexOf(column),
        new TargetColumn(column.type(), converter),
        selector(column),
        source.timeZone(),
        format.has(Trait.CSV),
        format.has(Trait.CDC));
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
        fieldNames(Stream.of(mappings).map(ColumnMapping::selector)).distinct().toList(),
        fieldNames(Stream.of(key).map(ColumnMapping::selector)).toList());
  }

  private Stream<String> fieldNames(Stream<Selector> selectors) {
    return selectors
        .filter(Field.class::isInstance)
        .map(field -> names.name(((Field) field).input()));
  }

  /** Names the order and its forms: state is of no use under another. */
  String orderFamily() {
    if (byLogPosition) {
      return TableSpec.LOG_POSITION + " of " + format.name();
    }
    return order.stream()
        .map(
            each ->
                each.column() == null
                    ? each.selector().written()
                        + (decimalComma ? " untyped, decimal-comma" : " untyped")
                    : each.column().name() + " " + each.column().target().converter().family())
        .collect(joining(", "));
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
        Stream.concat(
                Stream.of(key).map(ColumnMapping::selector), order.stream().map(Order::selector))
            .filter(lacking)
            .findFirst();
    if (needed.isPresent()) {
      throw refusal(
          "the query gives no column %s, which key or order-by needs; select it under that name"
              .formatted(needed.get().written()));
    }
    List<Selector> fields =
        Stream.of(mappings).map(ColumnMapping::selector).filter(Field.class::isInstance).toList();
    if (!fields.isEmpty() && fields.stream().allMatch(lacking)) {
      throw refusal(
          "none of the query's columns (%s) is one of the table's; rename them with AS, or set source.positional"
              .formatted(String.join(", ", result)));
    }
  }

  private Selector selector(Column column) {
    String written = feed.fields().get(column.name());
    return written == null ? names.of(column) : parse(written, "fields." + column.name());
  }

  private Selector parse(String written, String setting) {
    Selector selector = Selector.parse(written, names, feed.id() + ": " + setting);
    if ((selector == Fact.DATABASE || selector == Fact.TABLE) && !format.has(Trait.CDC)) {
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
  private Order order(String name) {
    List<Column> columns = feed.target().table().columns();
    int place = Names.find(columns, name);
    Optional<Column> column =
        place >= 0
            ? Optional.of(columns.get(place))
            : columns.stream()
                .filter(each -> name.equals(feed.fields().get(each.name())))
                .findFirst();
    if (column.isEmpty()) {
      return new Order(parse(name, "order-by"), null);
    }
    return new Order(selector(column.get()), mapped(column.get()));
  }

  private Condition condition(String name, String text) {
    if (!(parse(name, "delete-when") instanceof Field field)) {
      throw refusal("delete-when: " + name + " is no field; name a field of the record");
    }
    return new Condition(field, text.getBytes(UTF_8));
  }

  private List<String> positions() {
    List<Column> all = feed.target().table().columns();
    List<Column> columns =
        feed.spec().columns().isEmpty()
            ? feed.target().columns()
            : feed.spec().columns().stream().map(name -> all.get(Names.find(all, name))).toList();
    return fieldNames(columns.stream().map(this::selector)).toList();
  }

  private void checkPositions() {
    List<Integer> pick = source.csv().pick();
    if (!pick.isEmpty() && pick.size() != positions.size()) {
      throw refusal(
          "the source picks %d fields for %d columns; list one column for each field in columns"
              .formatted(pick.size(), positions.size()));
    }
    Stream.concat(order.stream().map(Order::selector), deleteWhen.stream().map(Condition::field))
        .filter(selector -> selector instanceof Field field && !positioned(field))
        .findFirst()
        .ifPresent(
            selector -> {
              throw refusal(
                  "the source's fields have no names, so %s must be one of columns"
                      .formatted(selector.written()));
            });
  }

  private boolean positioned(Field field) {
    return positions.stream().anyMatch(names.name(field.input())::equalsIgnoreCase);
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
