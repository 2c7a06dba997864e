package dev.plumline.decode;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.plumline.config.SourceSpec;
import dev.plumline.message.Envelope;
import dev.plumline.message.ValueEncoding;
import dev.plumline.schema.Column;
import dev.plumline.schema.Converters;
import dev.plumline.schema.Feed;
import dev.plumline.schema.Plan;
import dev.plumline.value.BadValueException;
import dev.plumline.value.Bytes;
import dev.plumline.value.Converter;
import java.time.ZoneId;

/** A column, and where in a record its value is. */
public final class ColumnMapping {
  public final Column column;

  /** In {@link Feed#columns}, or -1 for a column that is only read. */
  final int place;

  public final Converter converter;
  final Selector selector;
  final ZoneId zone;
  private final SourceSpec.Format format;
  private final boolean hasEmptyValue;

  ColumnMapping(Plan plan, Feed table, Column column, Selector selector) {
    this.column = column;
    this.place = table.target().columns().indexOf(column);
    this.converter = Converters.of(column.type(), plan.parseOptions(table, column));
    this.selector = selector;
    this.zone = plan.job().source().timeZone();
    this.format = plan.job().source().format();
    this.hasEmptyValue = column.type().hasEmptyValue();
  }

  /**
   * Whether the empty text means that there is no value. CSV writers quote their nulls, and
   * Debezium puts it in the NOT NULL columns of a deleted row of which only the key was logged.
   */
  boolean emptyIsNull(Envelope.Op op) {
    return !hasEmptyValue
        && (format == SourceSpec.Format.CSV || (format.cdc() && op == Envelope.Op.DELETE));
  }

  /** Whether the column has this one of PostgreSQL's own types, by its name in the catalog. */
  public boolean is(String type) {
    return column.type().builtIn() && column.type().name().equals(type);
  }

  public ValueEncoding.Stored fromText(String text, Bytes out) throws BadValueException {
    byte[] bytes = text.getBytes(UTF_8);
    return ValueEncoding.Stored.of(converter.fromText(bytes, 0, bytes.length, out));
  }
}
