package dev.plumline.db;

import java.io.Serializable;
import java.sql.SQLException;
import java.util.HexFormat;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * What kind of server the target is.
 *
 * @param title its product and version, for people
 * @param version the PostgreSQL version that it is or descends from, as 90426 or 170002
 * @param greenplum whether it is Greenplum or a descendant
 * @param encoding the database's encoding, by PostgreSQL's name
 */
public record Server(String title, int version, boolean greenplum, String encoding)
    implements Serializable {
  private static final Pattern PRODUCT =
      Pattern.compile("\\(((?:Greenplum|Cloudberry|Apache Cloudberry)[^0-9)]*[0-9.]+)");

  public static Server of(Session session) throws SQLException {
    return session.one(
        """
        SELECT version(), current_setting('server_version'), current_setting('server_version_num')::int,
               EXISTS (SELECT 1 FROM pg_class WHERE relname = 'gp_distribution_policy'),
               current_setting('server_encoding')""",
        row -> {
          Matcher product = PRODUCT.matcher(row.getString(1));
          String plain = "PostgreSQL " + row.getString(2).replaceFirst(" .*", "");
          String title = product.find() ? product.group(1) : plain;
          return new Server(title, row.getInt(3), row.getBoolean(4), row.getString(5));
        });
  }

  /**
   * Whether ANALYZE can crash a segment, on a column table that has been vacuumed and has dead
   * rows. With an index it finds its sample in another way. Which release of 7 mends that is not
   * known.
   */
  public boolean samplesColumnsBadly() {
    return greenplum && version >= 120000;
  }

  /** Whether {@link Session#limitIdling} has an effect. */
  public boolean limitsIdling() {
    return version >= 90600;
  }

  /**
   * Text that the database is sure to take, with the rest escaped. None takes NUL, and only ASCII
   * is safe in every encoding.
   */
  public String storable(String text) {
    boolean unicode = encoding.equals("UTF8") || encoding.equals("SQL_ASCII");
    StringBuilder safe = new StringBuilder(text.length());
    for (int i = 0; i < text.length(); i++) {
      char next = text.charAt(i);
      if (next == 0 || (next > 0x7F && !unicode)) {
        safe.append("\\u").append(HexFormat.of().toHexDigits(next));
      } else {
        safe.append(next);
      }
    }
    return safe.toString();
  }
}
