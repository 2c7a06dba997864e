package dev.plumline.source.file;

import dev.plumline.change.FileShare;
import dev.plumline.change.Positions;
import java.util.Comparator;
import org.apache.flink.api.connector.source.SourceSplit;

/**
 * A file to be read, or a share of one.
 *
 * @param number the file's place in source order
 * @param key as {@link FileShare} writes it
 * @param name what origins call the file
 * @param records how many of its records have been passed on
 */
record FileSplit(long number, String key, String name, long records) implements SourceSplit {
  static final Comparator<FileSplit> SOURCE_ORDER =
      Comparator.comparingLong(FileSplit::number).thenComparingInt(split -> split.share().index());

  @Override
  public String splitId() {
    return number + "/" + share().index();
  }

  String path() {
    return FileShare.pathOf(key);
  }

  FileShare share() {
    return FileShare.of(key);
  }

  Positions.File position() {
    return new Positions.File(number, name, records);
  }

  FileSplit after(long passedOn) {
    return new FileSplit(number, key, name, passedOn);
  }
}
