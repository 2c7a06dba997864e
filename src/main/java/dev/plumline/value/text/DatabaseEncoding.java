package dev.plumline.value.text;

import dev.plumline.value.Ascii;
import dev.plumline.value.BadValueException;
import dev.plumline.value.ParseOptions;
import java.nio.charset.Charset;
import java.nio.charset.CharsetEncoder;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The characters that the target database can store. */
public final class DatabaseEncoding {
  /** Java writes these as characters that look the same. The database has no code for them. */
  private static final Pattern NOT_IN_EUC_JP =
      Pattern.compile("[\\u00a2\\u00a3\\u00a5\\u00ac\\u2014\\u2016\\u203e\\u2212\\u301c]");

  private final String encoding;
  private final @Nullable CharsetEncoder encoder;

  public DatabaseEncoding(ParseOptions options) {
    encoding = options.databaseEncoding();
    encoder =
        encoding.equals("UTF8") || encoding.equals("SQL_ASCII")
            ? null
            : Charset.forName(charset(encoding)).newEncoder();
  }

  private static String charset(String encoding) {
    return switch (encoding) {
      case "LATIN1", "LATIN2", "LATIN3", "LATIN4" -> "ISO-8859-" + encoding.substring(5);
      case "LATIN5" -> "ISO-8859-9";
      case "LATIN7" -> "ISO-8859-13";
      case "LATIN9" -> "ISO-8859-15";
      case "LATIN10" -> "ISO-8859-16";
      case "ISO_8859_5", "ISO_8859_6", "ISO_8859_7", "ISO_8859_8" -> encoding.replace('_', '-');
      case "KOI8R" -> "KOI8-R";
      case "KOI8U" -> "KOI8-U";
      case "WIN866" -> "IBM866";
      case "WIN874" -> "x-windows-874";
      case "EUC_CN" -> "GB2312";
      case "EUC_JP" -> "x-eucJP-Open";
      case "EUC_KR" -> "EUC-KR";
      // Where Java has no table that agrees with the database's, only ASCII is certain.
      default -> encoding.startsWith("WIN") ? "windows-" + encoding.substring(3) : "US-ASCII";
    };
  }

  public void check(byte[] text, int from, int to) throws BadValueException {
    Ascii.refuseNul(text, from, to);
    if (encoder == null) {
      return;
    }
    String string = Ascii.string(text, from, to);
    if (!encoder.canEncode(string)
        || (encoding.equals("EUC_JP") && NOT_IN_EUC_JP.matcher(string).find())) {
      throw new BadValueException(
          "has a character that cannot be stored in the database's encoding, " + encoding);
    }
  }
}
