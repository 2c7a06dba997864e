package dev.plumline.source.file;

import dev.plumline.change.Positions;
import dev.plumline.source.SourceEnds;
import java.io.IOException;
import java.time.Duration;
import java.util.List;

/** The files that are there. An empty one is not read until it has content. */
record FileEnds(List<String> paths, Duration pace) implements SourceEnds {
  @Override
  public Positions now() throws IOException {
    Positions ends = new Positions();
    for (Listing.File file : Listing.of(paths).files()) {
      if (file.size() > 0) {
        ends.put(file.path(), Positions.File.handedOut());
      }
    }
    return ends;
  }
}
