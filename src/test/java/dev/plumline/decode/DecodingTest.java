package dev.plumline.decode;

import dev.plumline.testing.Postgres;
import org.junit.jupiter.api.AfterAll;

/** Gives the tests of a class one database to plan on. */
public abstract class DecodingTest {
  public static final String T = "CREATE TABLE t (id int PRIMARY KEY, a text, n smallint)";
  static final Postgres DATABASE = new Postgres();

  @AfterAll
  static void dropDatabase() {
    DATABASE.close();
  }

  public static Decoding files(String format, String ddl, String... tables) {
    return new Decoding(DATABASE, ddl, Decoding.FILE + ", format: " + format, tables);
  }

  public static Decoding kafka(String format, String ddl, String... tables) {
    return new Decoding(DATABASE, ddl, Decoding.KAFKA + ", format: " + format, tables).from("t");
  }
}
