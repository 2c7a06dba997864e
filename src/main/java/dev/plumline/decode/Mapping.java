package dev.plumline.decode;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.plumline.config.SetupException;
import dev.plumline.config.SourceSpec;
import dev.plumline.config.SourceSpec.Format;
import dev.plumline.config.TableSpec;
import dev.plumline.decode.Selector.Fact;
import dev.plumline.decode.Selector.Field;
import dev.plumline.schema.Column;
import dev.plumline.schema.Feed;
import dev.plumline.schema.Names;
import dev.plumline.schema.Plan;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One table's field options, resolved. Making it throws {@link SetupException} if they cannot work.
 */
final class Mapping {
  /** One of the {@code order-by} values. It has no slot if it is no column. */
  record Order(Selector selector, @Nullable ColumnMapping slot) {}

  /** One entry of {@code delete-when}. */
  record Condition(Field field, byte[] text) {}

  final FieldNames names;

  /** By place in {@link Feed#columns}. */
  final ColumnMapping[] slots;

  final ColumnMapping[] key;
  final boolean byLogPosition;
  final boolean decimalComma;
  final List<Order> order = new ArrayList<>();
  final List<Condition> deleteWhen = new ArrayList<>();

  /** The names that fields without names take, in order. */
  final List<String> positions;

  private final Feed table;
  private final SourceSpec source;

  Mapping(Plan plan, Feed table) {
    this.table = table;
    source = plan.job().source();
    decimalComma = source.csv().decimalComma();
    names = new FieldNames(table.target().table().columns());
    slots =
        table.target().columns().stream()
            .map(column -> new ColumnMapping(plan, table, column, selector(column)))
            .toArray(ColumnMapping[]::new);
    key = table.target().key().stream().map(place -> slots[place]).toArray(ColumnMapping[]::new);
    // A field that would feed a column which is not written is still not unknown.
    table.target().table().columns().forEach(this::selector);
    byLogPosition = table.spec().orderBy().contains(TableSpec.LOG_POSITION);
    if (!byLogPosition) {
      table.spec().orderBy().forEach(name -> order.add(order(plan, name)));
    }
    table.spec().deleteWhen().forEach((name, text) -> deleteWhen.add(condition(name, text)));
    positions = positions();
    if (positional()) {
      checkPositions();
    }
  }

  /** Names the order and its forms: state is of no use under another. */
  String orderFamily() {
    if (byLogPosition) {
      return TableSpec.LOG_POSITION + " of " + formatName();
    }
    return order.stream()
        .map(
            each ->
                each.slot() == null
                    ? each.selector().written()
                        + (decimalComma ? " untyped, decimal-comma" : " untyped")
                    : each.slot().column.name() + " " + each.slot().converter.family())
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
    result.forEach(name -> IntStream.of(names.match(name).inputs()).forEach(given::set));
    Predicate<Selector> lacking = each -> each instanceof Field field && !given.get(field.input());
    Optional<Selector> needed =
        Stream.concat(
                Stream.of(key).map(slot -> slot.selector), order.stream().map(Order::selector))
            .filter(lacking)
            .findFirst();
    if (needed.isPresent()) {
      throw refusal(
          "the query gives no column %s, which key or order-by needs; select it under that name"
              .formatted(needed.get().written()));
    }
    List<Selector> fields =
        Stream.of(slots).map(slot -> slot.selector).filter(Field.class::isInstance).toList();
    if (!fields.isEmpty() && fields.stream().allMatch(lacking)) {
      throw refusal(
          "none of the query's columns (%s) is one of the table's; rename them with AS, or set source.positional"
              .formatted(String.join(", ", result)));
    }
  }

  private Selector selector(Column column) {
    String written = table.fields().get(column.name());
    return written == null ? names.of(column) : parse(written, "fields." + column.name());
  }

  private Selector parse(String written, String setting) {
    Selector selector = Selector.parse(written, names, table.id() + ": " + setting);
    if ((selector == Fact.DATABASE || selector == Fact.TABLE) && !source.format().cdc()) {
      throw refusal(
          "%s: only CDC records have a %s; $topic is the topic or the file's name"
              .formatted(setting, written));
    }
    if (selector instanceof Field field && !field.steps().isEmpty() && flat()) {
      throw refusal(
          "%s: %s points inside a field, but the source's rows are flat; name a field"
              .formatted(setting, written));
    }
    return selector;
  }

  /**
   * A name is a column's, or that of a field which {@code fields} gives to a column, or neither.
   */
  private Order order(Plan plan, String name) {
    List<Column> columns = table.target().table().columns();
    int place = Names.find(columns, name);
    Optional<Column> column =
        place >= 0
            ? Optional.of(columns.get(place))
            : columns.stream()
                .filter(each -> name.equals(table.fields().get(each.name())))
                .findFirst();
    if (column.isEmpty()) {
      return new Order(parse(name, "order-by"), null);
    }
    ColumnMapping slot = new ColumnMapping(plan, table, column.get(), selector(column.get()));
    return new Order(slot.selector, slot);
  }

  private Condition condition(String name, String text) {
    if (!(parse(name, "delete-when") instanceof Field field)) {
      throw refusal("delete-when: " + name + " is no field; name a field of the record");
    }
    return new Condition(field, text.getBytes(UTF_8));
  }

  private List<String> positions() {
    List<Column> all = table.target().table().columns();
    List<Column> columns =
        table.spec().columns().isEmpty()
            ? table.target().columns()
            : table.spec().columns().stream().map(name -> all.get(Names.find(all, name))).toList();
    return columns.stream()
        .filter(column -> selector(column) instanceof Field)
        .map(column -> names.name(((Field) selector(column)).input()))
        .toList();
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

  private boolean flat() {
    return source.format() == Format.CSV || source.input().isQuery();
  }

  private boolean positional() {
    return source.input().isQuery()
        ? source.input().positional()
        : source.format() == Format.CSV && !source.csv().header();
  }

  private String formatName() {
    return source.format().name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  private SetupException refusal(String message) {
    return new SetupException(table.id() + ": " + message);
  }
}
