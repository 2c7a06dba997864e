package dev.plumline.format;

import dev.plumline.config.SourceSpec;
import java.nio.charset.Charset;
import java.util.List;

/**
 * A file that is to be cut into records.
 *
 * @param name what origins call it
 * @param number its number in source order
 * @param wanted one for each table that takes its records
 */
public record InputFile(
    String name, long number, Charset charset, SourceSpec source, List<Wanted> wanted) {
  /** The names of the fields that one table looks for, and those of them that make its key. */
  public record Wanted(List<String> fields, List<String> key, Taker taker) {}

  /** What is known of a table that takes a file's records. */
  public enum Taker {
    KNOWN,
    /** It is made from the file, and so wants any field. */
    NEW,
    /** There may be none, so nothing in the file is an error yet. */
    POSSIBLE
  }

  /** What stands for the topic in a file's records: its name without the directory. */
  public static String topic(String name) {
    return name.substring(name.lastIndexOf('/') + 1);
  }
}
