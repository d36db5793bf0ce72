package dev.lockstep.cli.internal.command;

import org.apache.commons.lang3.math.NumberUtils;
import picocli.CommandLine;

/** Reads the number of a port, where 0 stands for any that is free. */
final class Port implements CommandLine.ITypeConverter<Integer> {
  @Override
  public Integer convert(String typed) {
    int port = NumberUtils.toInt(typed.strip(), -1);
    if (port < 0 || port > 65_535) {
      throw new CommandLine.TypeConversionException("a port is a number up to 65535");
    }
    return port;
  }
}
