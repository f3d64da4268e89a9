;;; SBCL interrupts a thread with SIGURG, stops the world with SIGUSR2, and dies if its signal mask is not the
;;; one that it expects.
(defun tree (depth) (if (= depth 0) nil (cons (tree (1- depth)) (tree (1- depth)))))
(defun size (tree) (if tree (+ 1 (size (car tree)) (size (cdr tree))) 0))

(defun start-allocating (cleanup)
  "Returns a thread that is in an endless loop, and calls CLEANUP when it is terminated."
  (let* ((started (sb-thread:make-semaphore))
         (thread (sb-thread:make-thread
                  (lambda ()
                    (unwind-protect (progn (sb-thread:signal-semaphore started) (loop (tree 8)))
                      (funcall cleanup))))))
    (sb-thread:wait-on-semaphore started)
    thread))

(defun stop (thread)
  (sb-thread:terminate-thread thread)
  (sb-thread:join-thread thread :default nil))

(let ((total 0))
  (dotimes (round 30)
    (let ((thread (start-allocating (lambda () (incf total (size (tree 16)))))))
      (sleep 0.01)
      (stop thread)))
  (format t "cleanups made ~d nodes~%" total))

(format t "~d timeouts~%"
        (loop repeat 20
              count (handler-case (sb-ext:with-timeout 0.02 (loop (tree 10)))
                      (sb-ext:timeout () (tree 18) t))))

(let ((threads (loop repeat 2 collect (start-allocating (lambda ()))))
      (answered (sb-thread:make-semaphore))
      (kept (tree 17)))
  (dotimes (round 20)
    (dolist (thread threads)
      (sb-thread:interrupt-thread thread (lambda () (tree 10) (sb-thread:signal-semaphore answered))))
    (sb-ext:gc)
    (sb-thread:wait-on-semaphore answered :n 2))
  (mapc #'stop threads)
  (format t "~d nodes survived~%" (size kept)))
