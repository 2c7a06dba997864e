package dev.plumline.source.file;

import dev.plumline.change.Positions;
import dev.plumline.config.SetupException;
import dev.plumline.config.SourceSpec.FileInput;
import dev.plumline.db.Wait;
import dev.plumline.db.Waits;
import dev.plumline.format.MessageReaders;
import dev.plumline.format.text.UnreadableFileException;
import dev.plumline.message.Message;
import dev.plumline.schema.Plan;
import dev.plumline.source.MessageSource;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.AccessDeniedException;
import java.util.List;
import java.util.Optional;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.core.fs.UnsupportedFileSystemSchemeException;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.jspecify.annotations.Nullable;

/**
 * Files as messages. Unlike Flink's own file source, it keeps an order between files, knows line
 * numbers, and forgets watched files once they are gone.
 */
public final class FileSource extends MessageSource<FileSplit, FileState> {
  private static final long serialVersionUID = 1L;

  private final Plan plan;
  private final FileInput input;
  private final Positions read;

  /** Without state, it goes on after what has been {@code read}. */
  public FileSource(Plan plan, FileInput input, Positions read) {
    super(plan);
    this.read = read;
    this.plan = plan;
    this.input = input;
  }

  /**
   * Checks the encoding, that the paths can be listed, and that each of a load's matches a file.
   */
  public static void check(FileInput input) {
    charset(input);
    for (String path : input.paths()) {
      if (list(input, List.of(path)).isEmpty() && input.bounded()) {
        throw new SetupException(noMatch(List.of(path)));
      }
    }
  }

  /** Checks that a load's first file begins as its format should. */
  public void checkFirstFile() {
    List<Listing.File> files = input.bounded() ? list(input, input.paths()) : List.of();
    if (files.isEmpty()) {
      return;
    }
    Listing.File first = files.get(0);
    try (FileContent content =
        new FileContent(first.path(), bytes -> {}, () -> Waits.UNLISTED.begin(subject(input)))) {
      readers().open(content, first.name(), 0).close();
    } catch (UnreadableFileException e) {
      throw new SetupException(String.valueOf(e.getMessage()), e);
    } catch (FileContent.DamagedException e) {
      // Damage fails the run in the same way wherever in a file it is.
    } catch (IOException e) {
      throw new SetupException(cannotRead(first.path(), e), e);
    }
  }

  public static long size(FileInput input) {
    return list(input, input.paths()).stream().mapToLong(Listing.File::size).sum();
  }

  /** A file that is there and of which some has been read; if that is not known, any file. */
  public static Optional<String> firstRepeat(FileInput input, @Nullable Positions read) {
    return list(input, input.paths()).stream()
        .filter(file -> file.size() > 0)
        .map(Listing.File::path)
        .filter(
            path ->
                read == null
                    || (read.files().containsKey(path) && read.files().get(path).records() > 0))
        .findFirst();
  }

  /** Warns of each unfinished file that a parallel reader has got ahead of. */
  public static List<String> overtaken(Positions read) {
    long last =
        read.files().values().stream()
            .filter(file -> file.records() > 0)
            .mapToLong(Positions.File::number)
            .max()
            .orElse(-1);
    return read.files().values().stream()
        .filter(file -> !file.finished() && file.number() < last)
        .map(
            file ->
                "The rest of %s is read after files that follow it, so in a merged table it may overwrite their values"
                    .formatted(file.name()))
        .sorted()
        .toList();
  }

  /** What a wait for its store is called. */
  static String subject(FileInput input) {
    return "the files in " + String.join(", ", input.paths());
  }

  private static List<Listing.File> list(FileInput input, List<String> paths) {
    try (Wait unused = Waits.UNLISTED.begin(subject(input))) {
      return Listing.of(paths).files();
    } catch (IOException | RuntimeException e) {
      throw new SetupException(cannotList(input, e), e);
    }
  }

  private static Charset charset(FileInput input) {
    try {
      return Charset.forName(input.encoding());
    } catch (IllegalArgumentException e) {
      throw new SetupException(
          "source.encoding: %s is not an encoding that Java knows; examples are UTF-8, UTF-16, GBK and windows-1252"
              .formatted(input.encoding()),
          e);
    }
  }

  static String noMatch(List<String> paths) {
    return "source.path: no file matches %s. To wait for files, set source.watch"
        .formatted(String.join(", ", paths));
  }

  static String cannotList(FileInput input, Throwable cause) {
    return "source.path: cannot list " + String.join(", ", input.paths()) + ": " + why(cause);
  }

  static String cannotRead(String path, Throwable cause) {
    return "Cannot read " + path + ": " + why(cause);
  }

  static String why(Throwable cause) {
    if (cause instanceof UnsupportedFileSystemSchemeException) {
      return "Flink has no file system for that scheme; add its plugin";
    }
    return cause instanceof AccessDeniedException denied && denied.getReason() == null
        ? "permission denied for " + denied.getFile()
        : String.valueOf(cause.getMessage()).lines().findFirst().orElse("");
  }

  private MessageReaders readers() {
    return new MessageReaders(plan, charset(input));
  }

  @Override
  protected SourceReader<Message, FileSplit> reader(SourceReaderContext context) {

    String subject = subject(input);
    return new FileSplitReader(context, readers(), input.bounded(), () -> waits.begin(subject));
  }

  @Override
  public SplitEnumerator<FileSplit, FileState> createEnumerator(
      SplitEnumeratorContext<FileSplit> context) {
    return restoreEnumerator(context, FileState.after(read));
  }

  @Override
  public SplitEnumerator<FileSplit, FileState> restoreEnumerator(
      SplitEnumeratorContext<FileSplit> context, FileState state) {
    return new FileEnumerator(context, input, waits, state);
  }

  @Override
  public SimpleVersionedSerializer<FileSplit> getSplitSerializer() {
    return FileState.SPLITS;
  }

  @Override
  public SimpleVersionedSerializer<FileState> getEnumeratorCheckpointSerializer() {
    return FileState.STATES;
  }
}
