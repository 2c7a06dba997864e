package dev.plumline.format.ogg;

import static java.util.Objects.requireNonNull;

import dev.plumline.change.Event;
import dev.plumline.format.Dialect;
import dev.plumline.format.SourceFormat;
import dev.plumline.format.SourceFormat.Trait;
import dev.plumline.format.TargetColumn;
import dev.plumline.format.cdc.CdcValues;
import dev.plumline.format.cdc.LogPositions;
import dev.plumline.format.json.JsonDocuments;
import dev.plumline.format.json.KafkaKey;
import dev.plumline.message.BadRecordException;
import dev.plumline.message.Envelope;
import dev.plumline.message.Envelope.Edit;
import dev.plumline.message.Envelope.Op;
import dev.plumline.message.JsonDocument;
import dev.plumline.message.JsonValue;
import dev.plumline.message.Rejects;
import dev.plumline.value.BadValueException;
import dev.plumline.value.Bytes;
import dev.plumline.value.Converter.JsonKind;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Oracle GoldenGate's JSON, whose updates may carry only the columns that changed. */
public final class OggJson implements Dialect {
  public static final SourceFormat FORMAT =
      new SourceFormat(
          "ogg-json",
          Set.of(Trait.CDC, Trait.LOG_POSITION),
          JsonDocuments::open,
          source -> new OggJson(source.timeZone()));

  /** GoldenGate by default puts a colon between the date and the time. */
  private static final Pattern COLON_AFTER_DATE = Pattern.compile("^(\\d{4}-\\d\\d-\\d\\d):");

  private final JsonDocument document = new JsonDocument();
  private final ZoneId zone;
  private @Nullable JsonValue root;

  private OggJson(ZoneId zone) {
    this.zone = zone;
  }

  @Override
  public @Nullable Envelope read(byte @Nullable [] key, byte @Nullable [] value)
      throws BadRecordException {
    JsonValue message = document.readMessage(value);
    root = message;
    if (message == null) {
      return null;
    }
    String type = message.textOf("op_type");
    if (message.field("ddl") != null || message.field("$schema") != null || "DDL".equals(type)) {
      return null;
    }
    if (type == null) {
      throw Rejects.notInFormat("ogg-json", "op_type");
    }
    Edit edit =
        switch (type) {
          case "I" -> new Edit(Op.INSERT, message.object("after"), null);
          case "U" -> new Edit(Op.UPDATE, message.object("after"), message.object("before"));
          case "D" -> new Edit(Op.DELETE, message.object("before"), null);
          case "T" -> Edit.TRUNCATE;
          default ->
              throw new BadRecordException(
                  "op_type " + Rejects.quoted(type) + " is not one of I, U, D and T");
        };
    // The name is [[catalog.]schema.]table.
    String name = message.textOf("table");
    String[] parts = name == null ? new String[0] : name.split("\\.", 3);
    return new Envelope(
        parts.length == 3 ? parts[0] : null,
        parts.length >= 2 ? parts[parts.length - 2] : null,
        parts.length >= 1 ? parts[parts.length - 1] : null,
        millis(message.textOf("op_ts")),
        List.of(edit));
  }

  private long millis(@Nullable String time) {
    if (time == null || time.length() < 19) {
      return 0;
    }
    String iso = time.substring(0, 10) + 'T' + time.substring(11);
    try {
      return (iso.endsWith("Z")
              ? Instant.parse(iso)
              : LocalDateTime.parse(iso).atZone(zone).toInstant())
          .toEpochMilli();
    } catch (DateTimeException e) {
      // The row is good whatever its time says; the time is then unknown.
      return 0;
    }
  }

  @Override
  public List<String> keyFields() throws BadRecordException {
    return KafkaKey.listed(root, "primary_keys");
  }

  @Override
  public Stored store(JsonValue value, TargetColumn column, Bytes out)
      throws BadValueException, BadRecordException {
    if (value.is(JsonKind.STRING)
        && (column.is("timestamp") || column.is("timestamptz") || column.is("date"))) {
      return column.fromText(COLON_AFTER_DATE.matcher(value.text()).replaceFirst("$1 "), out);
    }
    return CdcValues.store(value, column, out);
  }

  @Override
  public boolean partialUpdates() {
    return true;
  }

  @Override
  public void position(Bytes out) throws BadRecordException {
    JsonValue message = requireNonNull(root);
    JsonValue position = message.given("pos");
    // An initial load's rows are in no trail, and nothing but a negative position marks them.
    if (position != null
        && position.from < position.to
        && position.bytes()[position.from] == '-'
        && "I".equals(message.textOf("op_type"))) {
      out.append(Event.Change.SNAPSHOT);
    } else {
      LogPositions.number(position, "pos", out);
    }
  }
}
