package dev.plumline.jobfile.syntax;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.plumline.config.SetupException;
import java.io.File;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.regex.Pattern;
import org.apache.flink.core.fs.Path;

/** Local paths and file system URIs: of the job file, and in it. */
public final class Locations {
  private static final Pattern SCHEME = Pattern.compile("[a-zA-Z][\\w+.-]+:/");
  private static final int MAX_BYTES = 2 << 20;

  private Locations() {}

  public static String read(String location) {
    try {
      Path path =
          hasScheme(location)
              ? new Path(location)
              : Path.fromLocalFile(new File(location).getAbsoluteFile());
      try (InputStream in = path.getFileSystem().open(path)) {
        byte[] bytes = in.readNBytes(MAX_BYTES + 1);
        if (bytes.length > MAX_BYTES) {
          throw new SetupException(
              location
                  + " is larger than 2 MiB, which no job file is; data files go in source.path");
        }
        return UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
      }
    } catch (CharacterCodingException e) {
      throw new SetupException(location + " is not UTF-8 text; save the job file as UTF-8", e);
    } catch (FileNotFoundException e) {
      throw new SetupException("Cannot open the job file " + e.getMessage(), e);
    } catch (IOException | IllegalArgumentException e) {
      throw new SetupException("Cannot read the job file " + location + ": " + e.getMessage(), e);
    }
  }

  /** The file's name without its directory and extension. */
  public static String baseName(String location) {
    return location.substring(location.lastIndexOf('/') + 1).replaceFirst("(?<=.)\\.[^.]*$", "");
  }

  /** A path from the job file, made absolute against the file's own directory. */
  public static String resolve(ConfigNode node) {
    String path = SettingTypes.word(node);
    if (hasScheme(path) || path.startsWith("/")) {
      return path;
    }
    String file = node.place().file();
    String base = hasScheme(file) ? file : new File(file).getAbsolutePath();
    return (base.substring(0, base.lastIndexOf('/') + 1) + path).replaceAll("/\\.(?=/|$)", "");
  }

  private static boolean hasScheme(String path) {
    return SCHEME.matcher(path).lookingAt();
  }
}
