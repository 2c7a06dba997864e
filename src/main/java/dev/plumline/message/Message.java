package dev.plumline.message;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.plumline.change.Origin;
import dev.plumline.change.Positions;
import dev.plumline.schema.SourceShape;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One record as a source found it, not yet decoded. */
public sealed interface Message {
  /** The most that one record may hold. */
  int MAX_BYTES = 16 << 20;

  /** How much of an oversized record is kept. */
  int HEAD_BYTES = 64 << 10;

  /** What stands for the topic in the rows of a query. */
  String QUERY_TOPIC = "query";

  /**
   * Where a record stands in its source.
   *
   * @param topic the Kafka topic, or the file's name without its directory
   * @param file the number of the file or query, which grows in source order, or {@link
   *     Event.Change#BY_ARRIVAL}
   * @param part counts records that begin on the same line, from 0
   * @param millis when Kafka says that the record was made, or 0
   */
  record Place(
      String topic, long file, Origin origin, int part, long millis, @Nullable Header header) {
    public Place(String topic, long file, Origin origin, int part, long millis) {
      this(topic, file, origin, part, millis, null);
    }

    Place under(Header rows) {
      return new Place(topic, file, origin, part, millis, rows);
    }
  }

  /**
   * What the start of a CSV file, or a query, says of its rows.
   *
   * @param padded whether a space follows each delimiter
   */
  record Header(List<String> names, String delimiter, boolean padded, List<Integer> bitStrings) {}

  /** A record, as opposed to news of the reader. */
  sealed interface Data extends Message {
    Place place();

    /** What a reject keeps of it. */
    byte[] text();

    /** The bytes that {@link #text} was made of, if those are others. */
    default byte @Nullable [] raw() {
      return null;
    }
  }

  /**
   * A message for the format's dialect: JSON not yet known to be valid UTF-8, or Avro. Only Kafka
   * gives a key, or a null value: a tombstone.
   */
  record Json(Place place, byte @Nullable [] key, byte @Nullable [] value) implements Data {
    @Override
    public byte[] text() {
      return value != null ? value : key != null ? key : new byte[0];
    }
  }

  /**
   * A row of a query or of CSV, as text that PostgreSQL reads.
   *
   * @param names the fields' names, the same list for every row of a file or query; empty if they
   *     go by position
   * @param texts its values; empty if it has {@code bounds}
   * @param written the row as its file has it; null for a query's
   * @param bounds where in {@code written} each value begins and ends, or -1 twice for a null
   * @param bitStrings the places of the values that are bit strings, whose digits are not decimal
   * @param shape what a query says of its columns, the same instance for each row
   */
  record Fields(
      Place place,
      List<String> names,
      @Nullable String[] texts,
      byte @Nullable [] written,
      int @Nullable [] bounds,
      List<Integer> bitStrings,
      @Nullable SourceShape shape)
      implements Data {
    private static final String[] NO_TEXTS = {};

    /** A row whose values are slices of its own bytes. */
    public Fields(Place place, List<String> names, byte[] written, int[] bounds) {
      this(place, names, NO_TEXTS, written, bounds, List.of(), null);
    }

    public Fields(
        Place place,
        List<String> names,
        @Nullable String[] values,
        byte @Nullable [] written,
        List<Integer> bitStrings) {
      this(place, names, values, written, null, bitStrings, null);
    }

    public @Nullable String[] values() {
      if (bounds == null || written == null) {
        return texts;
      }
      @Nullable String[] values = new String[names.size()];
      for (int i = 0; i < values.length; i++) {
        int from = bounds[2 * i];
        values[i] = from < 0 ? null : new String(written, from, bounds[2 * i + 1] - from, UTF_8);
      }
      return values;
    }

    @Override
    public byte[] text() {
      return written != null ? written : Rejects.csv(texts);
    }
  }

  /**
   * A row of a binary file, written as plain JSON. It is valid until its reader reads the next.
   *
   * @param row an object, from a {@link JsonBuilder}
   * @param shape what its file says of its rows, the same instance for each
   * @param raw its bytes in the file, if they are in one piece
   */
  record Typed(Place place, JsonValue row, SourceShape shape, byte @Nullable [] raw)
      implements Data {
    @Override
    public byte[] text() {
      return row.json();
    }
  }

  /** A reject that is fed in again: its columns, perhaps edited, and the Kafka key that it had. */
  record Retried(Place place, byte @Nullable [] key, byte[] record, byte @Nullable [] raw)
      implements Data {
    @Override
    public byte[] text() {
      return record;
    }
  }

  /** Bytes that could not be cut into a record; at most the first 64 KiB of an oversized one. */
  record Unreadable(Place place, String reason, byte[] bytes) implements Data {
    @Override
    public byte[] text() {
      return bytes;
    }

    public static Unreadable oversized(Place place, byte[] text) {
      return new Unreadable(
          place, "the record is larger than the limit of 16 MiB", Rejects.head(text));
    }
  }

  /**
   * Where the reader stands, after the messages before this one. It is not decoded.
   *
   * @param complete whether the reader has by now reported all that it has to
   * @param warning a sentence for the user about the source
   */
  record Standing(Positions positions, boolean complete, @Nullable String warning)
      implements Message {}

  /**
   * The source's real end, which a job that is stopped early never sees. Each reader sends it once.
   */
  record End() implements Message {}
}
