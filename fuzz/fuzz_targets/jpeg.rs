#![no_main]

coeface_fuzz::decoder_target!(jpeg);
