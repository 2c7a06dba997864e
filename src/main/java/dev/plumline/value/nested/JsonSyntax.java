package dev.plumline.value.nested;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.exc.StreamConstraintsException;
import dev.plumline.value.BadValueException;
import java.io.IOException;

/** Strict JSON, limited in depth alone. */
public final class JsonSyntax {
  public static final int MAX_DEPTH = 200;
  private static final JsonFactory FACTORY = factory(MAX_DEPTH);

  private JsonSyntax() {}

  public static JsonFactory factory(int maxDepth) {
    return JsonFactory.builder()
        .disable(JsonFactory.Feature.CHARSET_DETECTION)
        .disable(JsonFactory.Feature.INTERN_FIELD_NAMES)
        .disable(JsonFactory.Feature.FAIL_ON_SYMBOL_HASH_OVERFLOW)
        .streamReadConstraints(
            StreamReadConstraints.builder()
                .maxNestingDepth(maxDepth)
                .maxNumberLength(Integer.MAX_VALUE)
                .maxNameLength(Integer.MAX_VALUE)
                .build())
        .build();
  }

  public static JsonParser parser(byte[] text, int from, int to) throws IOException {
    return FACTORY.createParser(text, from, to - from);
  }

  public static boolean isSpace(int b) {
    return b == ' ' || b == '\n' || b == '\r' || b == '\t';
  }

  /** Requires exactly one JSON value. */
  public static void check(byte[] text, int from, int to) throws BadValueException {
    try (JsonParser parser = parser(text, from, to)) {
      if (parser.nextToken() == null || parser.skipChildren().nextToken() != null) {
        throw new BadValueException("is not one JSON value");
      }
    } catch (IOException e) {
      throw invalid(e);
    }
  }

  static boolean isValid(byte[] text, int from, int to) {
    try {
      check(text, from, to);
      return true;
    } catch (BadValueException e) {
      return false;
    }
  }

  static BadValueException invalid(IOException cause) {
    if (cause instanceof StreamConstraintsException) {
      return new BadValueException("is nested more than " + MAX_DEPTH + " deep");
    }
    JsonLocation at = cause instanceof JsonProcessingException e ? e.getLocation() : null;
    String where = at == null ? "" : ", from line " + at.getLineNr() + ", byte " + at.getColumnNr();
    return new BadValueException("is not JSON" + where);
  }

  /** A string's content, in which escapes may have left half a character. */
  static byte[] utf8(String text) throws BadValueException {
    if (text.codePoints().anyMatch(c -> Character.getType(c) == Character.SURROGATE)) {
      throw halfCharacter();
    }
    return text.getBytes(UTF_8);
  }

  static BadValueException halfCharacter() {
    return new BadValueException("has half of a surrogate pair, which is no character");
  }
}
