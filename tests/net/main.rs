//! The net, through its public interface.

mod own_loop;
