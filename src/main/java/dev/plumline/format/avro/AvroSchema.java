package dev.plumline.format.avro;

import dev.plumline.message.BadRecordException;
import dev.plumline.message.Rejects;
import dev.plumline.schema.SourceShape;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.avro.NameValidator;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/** A writer's schema, ready to read with. */
final class AvroSchema {
  private static final int LONGEST = 4 << 20;

  final Schema parsed;
  final ValueReader reader;

  /** It leaves out what no table needs. */
  final ValueReader quickReader;

  /** Null unless it is a record's. */
  final @Nullable SourceShape shape;

  /** See {@link ValueReaders#of} and {@link ValueReaders#without}. */
  AvroSchema(Schema parsed, boolean connect, Set<String> unused) throws BadRecordException {
    this.parsed = parsed;
    try {
      reader = ValueReaders.of(parsed, connect);
      quickReader = unused.isEmpty() ? reader : ValueReaders.without(unused, parsed, connect);
      shape = AvroTypes.shape(parsed);
    } catch (StackOverflowError e) {
      throw tooDeep();
    }
  }

  /**
   * The last of these schemas, which may use the names of those before it. Writers differ in the
   * names and defaults that they allow, and neither matters for reading.
   */
  static Schema parse(String... texts) throws BadRecordException {
    if (Stream.of(texts).mapToLong(String::length).sum() > LONGEST) {
      throw tooLarge();
    }
    Schema.Parser parser =
        new Schema.Parser(NameValidator.NO_VALIDATION).setValidateDefaults(false);
    try {
      for (int i = 0; i < texts.length - 1; i++) {
        parser.parse(texts[i]);
      }
      return parser.parse(texts[texts.length - 1]);
    } catch (RuntimeException e) {
      // The message of a wrapped cause starts with the name of its class.
      String cause = Objects.requireNonNullElse(e.getCause(), e).getMessage();
      throw new BadRecordException(
          "its schema is not valid Avro: " + Rejects.quoted(String.valueOf(cause)));
    } catch (StackOverflowError e) {
      throw tooDeep();
    }
  }

  static BadRecordException tooLarge() {
    return new BadRecordException("its schema is larger than the limit of 4 MiB");
  }

  private static BadRecordException tooDeep() {
    return new BadRecordException("its schema is nested too deep");
  }
}
