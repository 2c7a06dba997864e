package dev.plumline.decode;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.util.RawValue;
import dev.plumline.change.Cells;
import dev.plumline.decode.Selector.Fact;
import dev.plumline.decode.Selector.Field;
import dev.plumline.format.SourceFormat.Trait;
import dev.plumline.format.ValueEncoding;
import dev.plumline.format.ValueEncoding.Stored;
import dev.plumline.format.cdc.UpstreamValues;
import dev.plumline.message.BadRecordException;
import dev.plumline.message.Envelope;
import dev.plumline.message.Envelope.Op;
import dev.plumline.message.JsonDocument;
import dev.plumline.message.JsonValue;
import dev.plumline.message.Message;
import dev.plumline.schema.Column;
import dev.plumline.schema.Feed;
import dev.plumline.schema.Plan;
import dev.plumline.schema.SourceShape;
import dev.plumline.schema.SourceTable;
import dev.plumline.value.Bytes;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Turns the rows of a table of {@code upstream} into a feed's cells, by the feed's {@code columns},
 * {@code fields} and conversions. One thread uses it.
 */
public final class RowDecoder {
  /**
   * A row's values, good until the next is decoded.
   *
   * @param flaw why the job would reject it. It then has the values that could be converted
   */
  public record Decoded(Cells cells, @Nullable String flaw) {}

  /**
   * A column, and the place and type of the field that fills it. A fact has -1 and null.
   *
   * @param narrow whether the column would be widened for a value that does not fit
   */
  private record Filled(
      ColumnMapping column,
      int field,
      @Nullable String type,
      ValueEncoding encoding,
      boolean narrow) {}

  private final Feed feed;

  private final FeedMapping mapping;
  private final Envelope envelope;
  private final RowFields row;
  private final List<Filled> filled = new ArrayList<>();
  private final List<Integer> needed = new ArrayList<>();
  private final List<String> names;
  private final @Nullable String[] zeroDates;
  private final List<String> unknown;
  private final JsonDocument document = new JsonDocument();
  private final JsonDocument json = new JsonDocument();
  private final RowFields parsed;
  private final Bytes value = new Bytes();
  private final Bytes built = new Bytes();
  private final Cells cells;
  private final Consumer<Fitter.Misfit> misfits;

  /**
   * For one table of upstream.
   *
   * @param narrow the fields whose columns the job would widen, where it would otherwise round
   * @param misfits hears of each value of theirs that calls for that
   */
  public RowDecoder(
      Plan plan,
      Feed feed,
      SourceTable source,
      SourceShape shape,
      boolean mysql,
      Set<String> narrow,
      Consumer<Fitter.Misfit> misfits)
      throws BadRecordException {
    this.feed = feed;
    this.misfits = misfits;

    mapping = new FeedMapping(plan, feed);
    envelope =
        new Envelope(
            source.database(),
            source.schema(),
            source.table(),
            System.currentTimeMillis(),
            List.of());
    row = new RowFields(mapping.names);
    parsed = new RowFields(mapping.names);
    cells = new Cells(mapping.columns.length);
    List<String> all = shape.fields().stream().map(SourceShape.Field::name).toList();
    row.over(document.readRow(all, new String[all.size()]));
    unknown = List.copyOf(row.unknown());
    for (ColumnMapping column : mapping.columns) {
      if (column.selector() instanceof Fact) {
        filled.add(new Filled(column, -1, null, ValueEncoding.TEXT, false));
      } else if (column.selector() instanceof Field field && row.get(field.input()) != null) {
        int place = need(all, field);
        String type =
            field.isNested() ? "" : Objects.toString(shape.fields().get(place).type(), "");
        boolean widens = !field.isNested() && narrow.contains(all.get(place));
        // A key is still rounded, or its stored row would pass for an extra one.
        column
            .target()
            .converter()
            .setExact(widens && !feed.target().key().contains(column.place()));
        filled.add(
            new Filled(
                column, place, type, UpstreamValues.of(type, column.target(), mysql), widens));
      }
    }
    mapping.deleteWhen.stream()
        .map(FeedMapping.Condition::field)
        .filter(field -> row.get(field.input()) != null)
        .forEach(field -> need(all, field));
    names = needed.stream().map(all::get).toList();
    boolean debezium = Formats.of(plan.job().source()).has(Trait.DEBEZIUM);
    zeroDates =
        needed.stream()
            .map(
                place ->
                    mysql && debezium ? UpstreamValues.zeroDate(shape.fields().get(place)) : null)
            .toArray(String[]::new);
  }

  private int need(List<String> all, Field field) {
    int place = all.indexOf(requireNonNull(row.get(field.input())).name);
    if (!needed.contains(place)) {
      needed.add(place);
    }
    return place;
  }

  /** The places among the shape's fields of those that a row must have, in its order. */
  public List<Integer> needed() {
    return needed;
  }

  /** The fields that have no column. */
  public List<String> unknown() {
    return unknown;
  }

  /** The place of a column's cell; -1 if nothing fills it. */
  public int placeOf(Column column) {
    Filled own = find(column);
    return own == null ? -1 : own.column().place();
  }

  /** The place among the shape's fields of the one that fills a column; -1 if none does. */
  public int fieldOf(Column column) {
    Filled own = find(column);
    return own == null ? -1 : own.field();
  }

  /** That field's type, which is empty if it is not known; null if no field fills the column. */
  public @Nullable String typeOf(Column column) {
    Filled own = find(column);
    return own == null ? null : own.type();
  }

  private @Nullable Filled find(Column column) {
    return filled.stream()
        .filter(each -> each.column().name().equals(column.name()))
        .findFirst()
        .orElse(null);
  }

  /** Null for a row that {@code delete-when} makes a delete. */
  public @Nullable Decoded decode(Message.Fields message) {
    built.clear();
    String flaw = null;
    @Nullable String[] values = message.values();
    for (int i = 0; i < zeroDates.length; i++) {
      values[i] = values[i] == null ? zeroDates[i] : values[i];
    }
    try {
      row.over(document.readRow(names, values));
      if (deletes()) {
        return null;
      }
      for (int i = 0; i < filled.size(); i++) {
        String problem = add(filled.get(i), message.place());
        flaw = flaw == null ? problem : flaw;
      }
    } catch (BadRecordException e) {
      flaw = e.reason();
    }
    return new Decoded(cells.over(built.toArray()), flaw);
  }

  /** Adds a column's cell, or says why it cannot. */
  private @Nullable String add(Filled each, Message.Place place) throws BadRecordException {
    ColumnMapping column = each.column();
    RecordValues values = new RecordValues(place, envelope, each.encoding());
    try {
      if (values.read(column, image(column), Op.INSERT, value) == Stored.VALUE) {
        Cells.append(built, column.place(), value.array(), 0, value.length());
      } else if (feed.target().key().contains(column.place())) {
        return "key column " + column.name() + " is null";
      }
      return null;
    } catch (BadRecordException e) {
      if (each.narrow()) {
        values.misfit(column, row, Op.INSERT, value).ifPresent(misfits);
      }
      return e.reason();
    }
  }

  /** The row, in which a field that a pointer looks into is JSON, and not its text. */
  private RowFields image(ColumnMapping column) throws BadRecordException {
    if (!(column.selector() instanceof Field field && field.isNested())) {
      return row;
    }
    JsonValue whole = requireNonNull(row.get(field.input()));
    ObjectNode object = JsonNodeFactory.instance.objectNode();
    object.putRawValue(whole.name, new RawValue(whole.isNull() ? "null" : whole.text()));
    parsed.over(json.read(object.toString().getBytes(UTF_8), 1));
    return parsed;
  }

  private boolean deletes() throws BadRecordException {
    for (FeedMapping.Condition condition : mapping.deleteWhen) {
      JsonValue given = condition.field().in(row);
      if (given == null
          || !(given.hasText(condition.text()) || UpstreamValues.isFlag(given, condition.text()))) {
        return false;
      }
    }
    return !mapping.deleteWhen.isEmpty();
  }
}
