package dev.plumline.source.file;

import dev.plumline.change.Positions;
import org.apache.flink.api.connector.source.SourceSplit;

/**
 * A whole file to be read.
 *
 * @param number its place in source order
 * @param name what origins call it
 * @param records how many of its records have been passed on
 */
record FileSplit(long number, String path, String name, long records) implements SourceSplit {
  @Override
  public String splitId() {
    return Long.toString(number);
  }

  Positions.File position() {
    return new Positions.File(number, name, records);
  }

  FileSplit after(long passedOn) {
    return new FileSplit(number, path, name, passedOn);
  }
}
