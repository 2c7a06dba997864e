package dev.plumline.source.file;

import dev.plumline.change.Positions;
import dev.plumline.source.SourceEnds;
import java.io.IOException;
import java.time.Duration;
import java.util.List;

/** The files that are there. An empty one is not read until it has content. */
final class FileEnds implements SourceEnds {
  private final List<String> paths;
  private final Duration watch;
  private Duration rest = Duration.ZERO;

  FileEnds(List<String> paths, Duration watch) {
    this.paths = paths;
    this.watch = watch;
  }

  @Override
  public Duration pace() {
    return rest.compareTo(watch) > 0 ? rest : watch;
  }

  @Override
  public Positions now() throws IOException {
    Positions ends = new Positions();
    Listing listing = Listing.of(paths);
    rest = listing.rest();
    for (Listing.File file : listing.files()) {
      if (file.size() > 0) {
        ends.put(file.path(), Positions.File.handedOut());
      }
    }
    return ends;
  }
}
