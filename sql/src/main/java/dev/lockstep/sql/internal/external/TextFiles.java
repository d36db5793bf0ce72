package dev.lockstep.sql.internal.external;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.nio.charset.Charset;
import org.apache.commons.io.ByteOrderMark;
import org.apache.commons.io.input.BOMInputStream;

/** Opens text as people save it. */
public final class TextFiles {
  private TextFiles() {}

  /**
   * A byte-order mark overrides the encoding. A byte that does not decode is an error, not a guess.
   */
  public static BufferedReader open(InputStream bytes, Charset encoding) throws IOException {
    BOMInputStream marked =
        BOMInputStream.builder()
            .setInputStream(bytes)
            .setByteOrderMarks(ByteOrderMark.UTF_8, ByteOrderMark.UTF_16LE, ByteOrderMark.UTF_16BE)
            .get();
    return new BufferedReader(
        new InputStreamReader(
            marked,
            (marked.hasBOM() ? Charset.forName(marked.getBOMCharsetName()) : encoding)
                .newDecoder()));
  }
}
