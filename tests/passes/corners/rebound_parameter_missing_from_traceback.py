# `def` line. Cause: the try/finally with <unset> in units.function_body.
import sys
import traceback


def run():
    total = 0

    def report():
        sys.stdout.flush()
        return total + totl

    total = 2
    return report()


try:
    run()
except NameError as error:
    print(traceback.format_exception(error)[-1], end="")
    frame = error.__traceback__.tb_next.tb_next.tb_frame
    print(dict(frame.f_locals), frame.f_lineno)

# rewritten: lift
